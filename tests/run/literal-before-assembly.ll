; A literal stays within the reach of its load, even where a longer statement of assembly comes right after that.
; TARGETS: armv7

@seven = global i32 7

define i32 @main() {
  %address = call ptr asm sideeffect "b 1f\0A.space 8000\0A1:", "=r,0"(ptr @seven)
  %value = load i32, ptr %address
  %difference = sub i32 %value, 7
  ret i32 %difference
}
