program constructs
  implicit none
  integer :: i, total, most, bins(0:2), count, guarded, singles, step, numbers(10)
  total = 0; most = 0; bins = 0; count = 0; guarded = 0; singles = 0; step = 3

  !$omp parallel do schedule(dynamic, 7) reduction(+:total, bins) reduction(max:most)
  do i = 1000, 1, -1
    total = total + i
    most = max(most, i)
    bins(mod(i + 2, 3)) = bins(mod(i + 2, 3)) + i
  end do

  !$omp parallel firstprivate(step)
  !$omp atomic
  count = count + step
  !$omp critical (guard)
  guarded = guarded + 2
  !$omp end critical (guard)
  !$omp single
  singles = singles + 1
  do i = 1, 10
    !$omp task firstprivate(i)
    numbers(i) = i
    !$omp end task
  end do
  !$omp taskwait
  !$omp end single
  !$omp end parallel

  print *, total, most, bins, count, guarded, singles, sum(numbers)
  print *, nint(1e4 * aimag(exp(cmplx(-log(2.0), singles)))), sum(doubled(step))
contains
  function doubled(n)
    integer :: n, doubled(2)
    doubled = 2 * n
  end function
end program
