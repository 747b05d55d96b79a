i + j -- overflow
i - j -- overflow
i * j -- overflow
i / j -- overflow
x + y -- overflow
x - y
x * y -- overflow
x / y -- overflow, division by zero
odd + y
odd - y
odd * y
odd / y -- division by zero
d + e
d - e
d * e
d / e
d + j
d - j
d * j
d / j
d + y
d - y
d * y -- overflow
d / y -- division by zero
i + y
i - y
i * y -- overflow
i / y -- division by zero
z + z
z - z
z * z
z / z
z + e
z - e
z * e
z / e
w + e
w - e
w * e
w / e
w + w
w - w
w * w -- overflow
w / w
v + v -- overflow
v - v
v * v -- overflow
v / v
w + v -- overflow
w - v -- overflow
w * v -- overflow
w / v
f + f
f - f
f * f
f / f
f + d
f - d
f * d
f / d
i % j
d % e
x % y -- more syntax
w % e
d + 1
d * 100
d / 3
1 / d
d * 1.5
i * 1.5
i / 2.0
i / 7
i + 1E0
x * 1.609344 -- overflow
d + 3000000000
w * 2
w / 3
d * e / z
k + 2 * k - -k
(k + 2) * k
k + NULL -- more syntax
-i -- overflow
-x
-d
-w
+i

1.50
0.05
1e2
.5
9223372036854775807
9223372036854775808 -- more syntax
-9223372036854775808
'it''s'
TRUE
X'00ff'
TIMESTAMP '2001-02-03 04:05:06.789'

i = j
i <> j
i < j
i <= j
i > j
i >= j
x = y
x <> y
x < y
x <= y
x > y
x >= y
s = t
s <> t
s < t
s <= t
s > t
s >= t
p = q
p <> q
p < q
p <= q
p > q
p >= q
ts = other
ts <> other
ts < other
ts <= other
ts > other
ts >= other
d = e
d <> e
d < e
d <= e
d > e
d >= e
odd = y
odd < y
odd = odd + 0 * k
odd <> odd + 0 * k
i = y
i < y
d = j
d < j
d = y
d < y
w = v -- wide decimals
w < v
w = e
w < e
b = c
b < c
i != j -- more syntax
i = 9007199254740992E0
ts > '2000-02-29 12:34:56'
i = '7'
i IS DISTINCT FROM j
s IS NOT DISTINCT FROM t
s IS NULL
i IS NOT NULL

p AND q
p OR q
NOT p
NOT p AND q OR p
k <> 0 AND 14 / k > 1
k = 0 OR 14 / k > 1
p IS TRUE
p IS FALSE
p IS UNKNOWN
p IS NOT TRUE
p IS NOT FALSE
p IS NOT UNKNOWN

i BETWEEN k AND 7
i NOT BETWEEN k AND 7
i BETWEEN SYMMETRIC k AND 1
d BETWEEN -2.5 AND 1
s BETWEEN 'a' AND 'abc'
i IN (1, -7)
i NOT IN (1, -7)
i IN (1, NULL)
i NOT IN (1, NULL)
i IN (k, 1)
i NOT IN (k, 1)
s IN ('a', 'abc', '')
d IN (2.5, 7)
x IN (0.5, 7)

liked LIKE mask -- LIKE
liked NOT LIKE 'a%'
liked LIKE mask ESCAPE '!' -- LIKE
liked LIKE 'a!%' ESCAPE '!'
liked LIKE '' -- LIKE
liked LIKE '%'
liked LIKE 'a%'
liked LIKE '%c'
liked LIKE '%b%'
liked LIKE 'a_c' -- LIKE
liked LIKE 'a__' -- LIKE
liked LIKE 'a%c'
liked LIKE 'a\%' -- LIKE
liked LIKE 'a\_c'
liked LIKE 'a\_%'
liked LIKE '_\%'
liked LIKE 'a\\_'
liked LIKE '_\x'
s || t
s || i

CASE WHEN p THEN k WHEN q THEN 1 END
CASE k WHEN 0 THEN 'none' WHEN 7 THEN 'all' ELSE 'several' END
CASE k WHEN 0, 7 THEN 1 ELSE 2 END
CASE WHEN p THEN d ELSE e END
CASE WHEN p THEN d ELSE k END
CASE WHEN p THEN d ELSE 0 END
CASE WHEN p THEN e ELSE y END
CASE WHEN p THEN w ELSE v END
CASE WHEN k <> 0 THEN 14 / k END
IF(p, k, 1)
IF(p, u, 'no')
IF(p, d, e)
IF(p, k, y)
COALESCE(k, j, 5)
COALESCE(u, t)
COALESCE(e, d)
COALESCE(d, 0)
COALESCE(k, y)
COALESCE(ts, other)
IFNULL(k, j)
IFNULL(u, 'none')
IFNULL(e, d)
IFNULL(d, 0)
NULLIF(i, j)
NULLIF(s, '')
NULLIF(d, e)
NULLIF(x, y)

ts + INTERVAL '90' MINUTE
ts - INTERVAL '1' SECOND
ts + INTERVAL '0.5' SECOND
ts + INTERVAL '-2' HOUR
ts + INTERVAL '10' DAY
ts + INTERVAL '1' WEEK -- calendar
ts + INTERVAL '1' MONTH
ts - INTERVAL '1' MONTH
ts + INTERVAL '1' QUARTER -- calendar
ts + INTERVAL '1' YEAR
ts + INTERVAL '1 02:03:04.5' DAY TO SECOND
ts + INTERVAL '1:30' HOUR TO MINUTE
ts + INTERVAL '1-2' YEAR TO MONTH
ts + m * INTERVAL '1' HOUR
INTERVAL '1' DAY + ts
b || c -- more syntax
ts - INTERVAL '3' HOUR / m -- more syntax
