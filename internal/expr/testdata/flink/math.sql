ABS(i) -- overflow
ABS(x)
ABS(odd)
ABS(d)
ABS(w)
ABS(f)
SIGN(i)
SIGN(x)
SIGN(odd)
SIGN(d)
SIGN(w)
SIGN(f) -- overflow
FLOOR(i)
FLOOR(x)
FLOOR(odd)
FLOOR(d)
FLOOR(w)
FLOOR(f)
CEIL(i)
CEIL(x)
CEIL(odd)
CEIL(d)
CEIL(w)
CEIL(f)
ROUND(i)
ROUND(x)
ROUND(odd) -- fewer failures
ROUND(d)
ROUND(w)
ROUND(f)
TRUNCATE(i)
TRUNCATE(x) -- fewer failures
TRUNCATE(odd) -- fewer failures
TRUNCATE(d)
TRUNCATE(w)
TRUNCATE(f)
CEILING(x)
ROUND(i, 1)
ROUND(i, -2)
ROUND(i, places) -- overflow
ROUND(x, 1)
ROUND(x, -2)
ROUND(x, places)
ROUND(d, 1)
ROUND(d, -2)
ROUND(d, places) -- overflow
ROUND(w, 1)
ROUND(w, -2)
ROUND(w, places) -- overflow
TRUNCATE(i, 1)
TRUNCATE(i, -2)
TRUNCATE(i, places)
TRUNCATE(x, 1) -- fewer failures
TRUNCATE(x, -2) -- fewer failures
TRUNCATE(x, places) -- fewer failures
TRUNCATE(d, 1)
TRUNCATE(d, -2)
TRUNCATE(d, places)
TRUNCATE(w, 1)
TRUNCATE(w, -2)
TRUNCATE(w, places)
ROUND(x, 2)
ROUND(d, 0)
ROUND(d, 2)
ROUND(d, 5)
ROUND(z, -1)
ROUND(v, -1) -- overflow
ROUND(odd, 1) -- fewer failures
ROUND(e, -5)
TRUNCATE(x, 2) -- fewer failures
TRUNCATE(d, 0)
TRUNCATE(d, 2)
TRUNCATE(d, 5)
TRUNCATE(z, -1)
TRUNCATE(v, -1)
TRUNCATE(odd, 1) -- fewer failures
TRUNCATE(e, -5)
MOD(i, j)
MOD(i, 7)
MOD(i, -1)
MOD(d, e)
MOD(d, j)
MOD(i, e)
MOD(d, 2)
MOD(w, e)
MOD(v, f) -- wide decimals
MOD(x, y) -- more syntax

SQRT(x)
EXP(x) -- last digits, overflow
LN(x) -- last digits
LOG(x) -- last digits
LOG10(x) -- last digits
LOG2(x) -- last digits
SIN(x) -- last digits
COS(x) -- last digits
TAN(x) -- last digits
COT(x) -- last digits, overflow, division by zero
ASIN(x) -- last digits
ACOS(x) -- last digits
ATAN(x) -- last digits
SINH(x) -- last digits, overflow
COSH(x) -- last digits, overflow
TANH(x) -- last digits
DEGREES(x) -- overflow
RADIANS(x)
SQRT(i)
SQRT(d)
SQRT(odd)
LN(i) -- last digits
LN(d) -- last digits
LN(odd) -- last digits
POWER(x, y) -- overflow, division by zero
POWER(odd, y)
POWER(y, odd) -- division by zero
POWER(k, m) -- division by zero
POWER(d, 2)
POWER(1.05E0, 360 + k)
LOG(y, x) -- last digits, division by zero
ATAN2(x, y) -- last digits
PI()
E()

GREATEST(i, j)
GREATEST(k, 1, m)
GREATEST(x, y)
GREATEST(odd, y)
GREATEST(d, e) -- fewer failures
GREATEST(d, 0) -- fewer failures
GREATEST(k, y)
GREATEST(s, t)
GREATEST(ts, other)
GREATEST(p, q)
LEAST(i, j)
LEAST(k, 1, m)
LEAST(x, y)
LEAST(odd, y)
LEAST(d, e) -- fewer failures
LEAST(d, 0) -- fewer failures
LEAST(k, y)
LEAST(s, t)
LEAST(ts, other)
LEAST(p, q)
POWER(d, e) -- last digits, overflow, division by zero
ROUND(d * 1.609344E0, 1)
ABS(CHAR_LENGTH(u)) * d
