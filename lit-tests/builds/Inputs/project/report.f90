! Compiled by plain flang.
module report
contains
  subroutine show(number)
    print '(a, i0)', 'total ', number
  end subroutine
end module
