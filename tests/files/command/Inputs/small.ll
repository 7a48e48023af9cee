target triple = "aarch64-unknown-linux-gnu"

@counter = external global i32

define i32 @next() {
  %old = load i32, ptr @counter
  %new = add i32 %old, 1
  ret i32 %new
}
