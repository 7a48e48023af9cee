; Draws the Mandelbrot set, eight points at a time, in 16-bit fixed point with 11 bits after the point.
;
;   extant run examples/mandelbrot.ll
;   extant llc -march=aarch64 examples/mandelbrot.ll -o -      sext and trunc fold into smull and shrn

@shades = private constant [17 x i8] c"  ..,,::;-=+*#%%@"

declare i32 @puts(ptr)

; How many of 32 steps each point stays within a distance of 2.
define internal <8 x i8> @steps(<8 x i16> %real, <8 x i16> %imaginary) nounwind {
entry:
  br label %step

step:
  %x = phi <8 x i16> [ %real, %entry ], [ %next_x, %step ]
  %y = phi <8 x i16> [ %imaginary, %entry ], [ %next_y, %step ]
  %was_near = phi <8 x i1> [ splat (i1 true), %entry ], [ %is_near, %step ]
  %count = phi <8 x i8> [ zeroinitializer, %entry ], [ %next_count, %step ]
  %done = phi i32 [ 0, %entry ], [ %next_done, %step ]

  %wide_x = sext <8 x i16> %x to <8 x i32>
  %wide_y = sext <8 x i16> %y to <8 x i32>
  %xx = mul <8 x i32> %wide_x, %wide_x
  %yy = mul <8 x i32> %wide_y, %wide_y
  %xy = mul <8 x i32> %wide_x, %wide_y

  %norm = add <8 x i32> %xx, %yy
  %is_within = icmp ult <8 x i32> %norm, splat (i32 16777216)
  %is_near = and <8 x i1> %was_near, %is_within
  %one = zext <8 x i1> %is_near to <8 x i8>
  %next_count = add <8 x i8> %count, %one

  %difference = sub <8 x i32> %xx, %yy
  %scaled_x = ashr <8 x i32> %difference, splat (i32 11)
  %scaled_y = ashr <8 x i32> %xy, splat (i32 10)
  %square_x = trunc <8 x i32> %scaled_x to <8 x i16>
  %square_y = trunc <8 x i32> %scaled_y to <8 x i16>
  %next_x = add <8 x i16> %square_x, %real
  %next_y = add <8 x i16> %square_y, %imaginary

  %next_done = add i32 %done, 1
  %more = icmp ult i32 %next_done, 32
  br i1 %more, label %step, label %exit

exit:
  ret <8 x i8> %next_count
}

define internal void @draw_row(<8 x i16> %imaginary) nounwind {
entry:
  %line = alloca [73 x i8]
  br label %measure

measure:
  %group = phi i32 [ 0, %entry ], [ %next_group, %measure ]
  %real = phi <8 x i16> [ <i16 -4300, i16 -4220, i16 -4140, i16 -4060, i16 -3980, i16 -3900, i16 -3820, i16 -3740>, %entry ],
                        [ %next_real, %measure ]
  %counts = call <8 x i8> @steps(<8 x i16> %real, <8 x i16> %imaginary)
  %cells = getelementptr <8 x i8>, ptr %line, i32 %group
  store <8 x i8> %counts, ptr %cells, align 1
  %next_real = add <8 x i16> %real, splat (i16 640)
  %next_group = add i32 %group, 1
  %more_groups = icmp ult i32 %next_group, 9
  br i1 %more_groups, label %measure, label %shade

shade:
  %column = phi i32 [ 0, %measure ], [ %next_column, %shade ]
  %cell = getelementptr i8, ptr %line, i32 %column
  %count = load i8, ptr %cell
  %depth = lshr i8 %count, 1
  %entry_of_depth = getelementptr i8, ptr @shades, i8 %depth
  %character = load i8, ptr %entry_of_depth
  store i8 %character, ptr %cell
  %next_column = add i32 %column, 1
  %more_columns = icmp ult i32 %next_column, 72
  br i1 %more_columns, label %shade, label %print

print:
  %end = getelementptr i8, ptr %line, i32 72
  store i8 0, ptr %end
  call i32 @puts(ptr %line)
  ret void
}

define i32 @main() nounwind {
entry:
  br label %draw

draw:
  %imaginary = phi <8 x i16> [ splat (i16 -2200), %entry ], [ %next, %draw ]
  call void @draw_row(<8 x i16> %imaginary)
  %next = add <8 x i16> %imaginary, splat (i16 200)
  %height = extractelement <8 x i16> %next, i32 0
  %more = icmp sle i16 %height, 2200
  br i1 %more, label %draw, label %exit

exit:
  ret i32 0
}
