; An insertion into a large aggregate leaves the old one as it was, also where the new member spans many registers.

%wide = type { i8, i8, i8, i8, i8, i8, i8, i8, i8, i8, i8, i8, i8, i8, i8, {}, [3 x i8], [21 x i8], i8, [2 x [5 x i8]] }

@old = global [50 x i8] c"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWX"
@expected = constant [150 x i8] c"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXabcdefghijklmnopqr012345678901234567890NOPQRSTUVWXab7defghijklmnopqr01234567890123456789!NTUVWXTUVWX"

define i32 @main() {
  %a = load %wide, ptr @old, align 1
  %b = insertvalue %wide %a, [21 x i8] c"012345678901234567890", 17
  %seven = extractvalue %wide %b, 17, 17
  %row = extractvalue %wide %b, 19, 1
  %c = insertvalue %wide %b, i8 %seven, 2
  %d = insertvalue %wide %c, i8 33, 17, 20
  %e = insertvalue %wide %d, {} zeroinitializer, 15
  %f = insertvalue %wide %e, [5 x i8] %row, 19, 0
  %first = insertvalue [3 x %wide] poison, %wide %a, 0
  %second = insertvalue [3 x %wide] %first, %wide %b, 1
  %all = insertvalue [3 x %wide] %second, %wide %f, 2
  %out = alloca [3 x %wide]
  store [3 x %wide] %all, ptr %out
  %bits = load i1200, ptr %out, align 1
  %wanted = load i1200, ptr @expected, align 1
  %differs = icmp ne i1200 %bits, %wanted
  %status = zext i1 %differs to i32
  ret i32 %status
}
