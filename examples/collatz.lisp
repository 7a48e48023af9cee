(fn step (n)
  (if (% n 2) (+ (* 3 n) 1) (/ n 2)))

(fn length (n)
  (if (= n 1) 1 (+ 1 (length (step n)))))

(fn start ()
  (set best 0)
  (set n 1)
  (while (< n 1000)
    (set this (length n))
    (if (< best this) (do (set best this) (print n)) 0)
    (set n (+ n 1)))
  (print best))
