# Writes callers.ll and callees.ll. For each type, a kernel passes five values among other arguments, and
# stores what the callee saw and what it returned.

number=0
while read -r type; do
  number=$((number + 1))
  parameters="ptr %out, $type %a, $type %b, float %x, $type %c, i32 %i, $type %d, [3 x double] %y, $type %e, i8 %j"
  cat >> callees.ll <<END
define $type @echo$number($parameters) {
  %seen = getelementptr i8, ptr %out, i32 400
  %y.last = extractvalue [3 x double] %y, 2
  %s0 = insertvalue { float, i32, double, i8 } zeroinitializer, float %x, 0
  %s1 = insertvalue { float, i32, double, i8 } %s0, i32 %i, 1
  %s2 = insertvalue { float, i32, double, i8 } %s1, double %y.last, 2
  %s3 = insertvalue { float, i32, double, i8 } %s2, i8 %j, 3
  store { float, i32, double, i8 } %s3, ptr %seen, align 8
$(offset=0; for name in a b c d; do
  echo "  %$name.at = getelementptr i8, ptr %out, i32 $((offset += 80))"
  echo "  store $type %$name, ptr %$name.at, align 16"
done)
  ret $type %e
}
END
  cat >> callers.ll <<END
declare $type @echo$number($parameters)
define void @type$number(ptr %in, ptr %out) {
$(offset=0; for name in a b c d e; do
  echo "  %$name.at = getelementptr i8, ptr %in, i32 $((offset += 80))"
  echo "  %$name = load $type, ptr %$name.at, align 16"
done)
  %x = load float, ptr %in
  %i = load i32, ptr %in
  %y = load [3 x double], ptr %in
  %j = load i8, ptr %in
  %result = call $type @echo$number($parameters)
  store $type %result, ptr %out, align 16
  ret void
}
END
done
