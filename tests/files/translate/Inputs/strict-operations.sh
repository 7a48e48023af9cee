# Prints a function for each constrained operation and type of the given triple, and the table that the driver reads.
# A second argument asks for the reference, which stands in for what llc lacks or gets wrong: the C library does
# `minimum` and `maximum`, `double` does the comparisons of `fp128`, and Arm has an instruction for `fma`.
triple=$1 is_reference=$2
floats="float double" integers="i8 i16 i32 i64 i128" long=i64
case $triple in
  aarch64*) floats="half $floats fp128" ;;
  arm*) integers="i8 i16 i32 i64" long=i32 ;;
  riscv*) floats="$floats fp128" ;;
  x86*) floats="half $floats x86_fp80 fp128" ;;
esac
strict='metadata !"fpexcept.strict"'
rounded="metadata !\"round.dynamic\", $strict"
count=0 rows= declarations=

# The letter by which the driver knows a type, or its lanes.
letter() {
  case $1 in *half*) l=h ;; *float*) l=f ;; *double*) l=d ;; *fp80*) l=x ;; *fp128*) l=q ;; *) l=i ;; esac
}

# operation NAME RESULT INPUT INPUTS REST: loads so many inputs, and passes the rest after them.
operation() {
  local args= k label="$1 $2 $3 ${5%%,*}" from callee features=
  label=${label//[\"!]/}
  [[ $is_reference && $1 = fcmp* && $3 = fp128 ]] && set -- "$1" "$2" double "$4" "$5"
  [[ $is_reference && $1 = fma && $triple = arm* ]] && features='"target-features"="+vfp4"'
  echo "@name$count = constant [$((${#label} + 1)) x i8] c\"$label\\00\""
  echo "define void @f$count(ptr %out, ptr %p0, ptr %p1, ptr %p2) strictfp $features {"
  for ((k = 0; k < $4; k++)); do echo "  %a$k = load $3, ptr %p$k"; args+="$3 %a$k, "; done
  if [[ $is_reference && $1 = *imum ]]; then
    case $2 in float) callee=f$1f ;; double) callee=f$1 ;; x86_fp80) callee=f$1l ;; fp128) callee=f$1f128 ;; esac
    echo "  %r = call $2 @$callee(${args%, }) strictfp"
    declarations+="declare $2 @$callee($2, $2) "
  else
    echo "  %r = call $2 @llvm.experimental.constrained.$1($args$5) strictfp"
  fi
  echo "  store $2 %r, ptr %out"
  echo "  ret void }"
  letter "$3"; from=$l; letter "$2"
  rows+="{ptr, ptr, i32, [2 x i8]} {ptr @name$count, ptr @f$count, i32 $4, [2 x i8] c\"$from$l\"}, "
  count=$((count + 1))
}

for t in $floats; do
  for name in fadd fsub fmul fdiv; do operation $name $t $t 2 "$rounded"; done
  for name in fma fmuladd; do operation $name $t $t 3 "$rounded"; done
  for name in sqrt rint nearbyint; do operation $name $t $t 1 "$rounded"; done
  for name in floor ceil trunc round roundeven; do operation $name $t $t 1 "$strict"; done
  for name in minnum maxnum; do operation $name $t $t 2 "$strict"; done
  # llc lacks most of these for `half`.
  if [ $t != half ]; then
    for name in frem pow atan2; do operation $name $t $t 2 "$rounded"; done
    for name in sin cos tan asin acos atan sinh cosh tanh exp exp2 log log2 log10; do operation $name $t $t 1 "$rounded"; done
    for name in powi ldexp; do operation $name $t $t 1 "i32 3, $rounded"; done
    for name in minimum maximum; do operation $name $t $t 2 "$strict"; done
    operation lrint $long $t 1 "$rounded"; operation llrint i64 $t 1 "$rounded"
    operation lround $long $t 1 "$strict"; operation llround i64 $t 1 "$strict"
  fi
  for predicate in oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno; do
    for name in fcmp fcmps; do operation $name i1 $t 2 "metadata !\"$predicate\", $strict"; done
  done
  for i in $integers; do
    for name in fptosi fptoui; do operation $name $i $t 1 "$strict"; done
    for name in sitofp uitofp; do operation $name $t $i 1 "$rounded"; done
  done
  for narrow in ${floats%%$t*}; do
    operation fpext $t $narrow 1 "$strict"; operation fptrunc $narrow $t 1 "$rounded"
  done
done
for t in "<2 x float>" "<3 x float>" "<4 x float>" "<3 x double>"; do
  for name in fadd fmul fdiv; do operation $name "$t" "$t" 2 "$rounded"; done
  operation sqrt "$t" "$t" 1 "$rounded"; operation floor "$t" "$t" 1 "$strict"
done
echo "$declarations"
echo "@operations = constant [$((count + 1)) x {ptr, ptr, i32, [2 x i8]}] [$rows {ptr, ptr, i32, [2 x i8]} zeroinitializer]"
