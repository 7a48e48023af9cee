; An integer beyond a float's range converts to infinity, and a bit far below the precision still breaks a tie.

define float @to_float(i256 %x) noinline {
  %converted = sitofp i256 %x to float
  ret float %converted
}

define double @to_double(i256 %x) noinline {
  %converted = uitofp i256 %x to double
  ret double %converted
}

define i32 @main() {
  %negative = shl i256 -3, 200
  %overflowed = call float @to_float(i256 %negative)
  %is_infinite = fcmp oeq float %overflowed, 0xFFF0000000000000

  ; 2^253 + 2^200 lies halfway between two doubles.
  %tie = shl i256 9007199254740993, 200
  %above = or i256 %tie, 1
  %even = call double @to_double(i256 %tie)
  %odd = call double @to_double(i256 %above)
  %rounds_down = fcmp oeq double %even, 0x4FC0000000000000
  %rounds_up = fcmp oeq double %odd, 0x4FC0000000000001

  %rounds = and i1 %rounds_down, %rounds_up
  %passes = and i1 %rounds, %is_infinite
  %status = select i1 %passes, i32 0, i32 1
  ret i32 %status
}
