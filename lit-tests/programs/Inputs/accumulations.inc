if (abs(a(i) - 1) > top) top = abs(a(i) - 1)
low = min(low, a(i), 3.0)
narrow = narrow + half
short = short + k(i)
bits = ieor(k(i), bits)
if (k(i) >= largest .and. k(i) /= 100) largest = k(i)
if (k(i) > 0) whole%total = whole%total + 1
every = every .and. k(i) /= 17
some = i == n - 3 .or. some
same = same .eqv. i /= 4000
parity = parity .neqv. k(i) > 7
if (.not. found) found = i == 5000
wave = wave + cmplx(a(i), 1, 8)
if (mod(i, 1500) == 0) twist = twist * (1d0, 1d0)
