# Writes one kernel for each line `RESULT | OPERATION | TYPE...`. The operation reads `%a`, `%b` and `%c`, which have
# those types. One of type `small T` is a small number of type T, which keeps the maths library from NaN.

number=0
while IFS='|' read -r -a fields; do
  echo "define void @line$((number += 1))(ptr %in, ptr %out) {"
  names=(a b c)
  for index in "${!names[@]}"; do
    type=${fields[index + 2]} name=%${names[index]}
    echo "  $name.at = getelementptr i8, ptr %in, i32 $((128 * index))"
    if [[ $type == *small* ]]; then
      type=${type/small/}
      bytes=$(sed -E 's/half|bfloat|float|double|fp128/i8/' <<< "$type")
      echo "  $name.bytes = load $bytes, ptr $name.at, align 16"
      echo "  $name = uitofp $bytes $name.bytes to $type"
    elif [[ $type ]]; then
      echo "  $name = load $type, ptr $name.at, align 16"
    fi
  done
  if [[ ${fields[0]} == void* ]]; then
    echo "  ${fields[1]}"
  else
    echo "  %result = ${fields[1]}"
    echo "  store ${fields[0]} %result, ptr %out, align 16"
  fi
  echo "  ret void"
  echo "}"
done
