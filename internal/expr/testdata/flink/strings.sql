UPPER(s)
LOWER(s)
INITCAP(s)
CHAR_LENGTH(s)
CHARACTER_LENGTH(s)
REVERSE(s)
ASCII(s)
TRIM(s)
LTRIM(s)
RTRIM(s)
BTRIM(s)
LTRIM(s, t) -- fewer failures
RTRIM(s, t) -- fewer failures
BTRIM(s, t) -- fewer failures
STARTSWITH(s, t)
ENDSWITH(s, t)
INSTR(s, t)
CONCAT(s, t)
TRIM(BOTH t FROM s) -- fewer failures
TRIM(LEADING t FROM s) -- fewer failures
TRIM(TRAILING t FROM s) -- fewer failures
TRIM('a' FROM s)
TRIM(LEADING FROM s)
SUBSTRING(s FROM n)
SUBSTRING(u FROM n FOR m)
SUBSTRING(u, n, m)
SUBSTRING(u, edge)
SUBSTRING(u, m, edge)
SUBSTR(u, n)
SUBSTR(u, n, m)
LEFT(s, m)
RIGHT(s, m)
LEFT(u, edge)
RIGHT(u, edge)
LPAD(u, n, r) -- characters
RPAD(u, n, r) -- characters
REPEAT(u, m)
REPLACE(u, t, r) -- characters
TRANSLATE(u, t, r)
TRANSLATE(s, 'aba', 'xyz')
CONCAT(u)
CONCAT(u, '-', r)
CONCAT_WS(sep, u, r)
CONCAT_WS(sep, u)
POSITION(t IN s)
POSITION(r IN u FROM n)
LOCATE(t, s)
LOCATE(r, u, n)
OVERLAY(u PLACING r FROM n) -- characters
OVERLAY(u PLACING r FROM n FOR m) -- characters
SPLIT_INDEX(list, sep, m)
CHR(code)

MD5(u)
SHA1(u)
SHA224(u)
SHA256(u)
SHA384(u)
SHA512(u)
SHA2(r, bits)
TO_BASE64(s)
TO_BASE64(b)
FROM_BASE64(encoded) -- invalid UTF-8
HEX(s)
HEX(i)
UNHEX(encoded)
BIN(i)
URL_ENCODE(url)
URL_DECODE(url)

REGEXP(subject, re) -- regular expressions
REGEXP(subject, '^a.*[bc]$')
REGEXP_EXTRACT(subject, re) -- regular expressions
REGEXP_EXTRACT(subject, '(a)(x)?(b)', n)
REGEXP_EXTRACT(subject, re, 1) -- regular expressions
REGEXP_REPLACE(subject, re, '-') -- regular expressions, characters
REGEXP_REPLACE(subject, '(b)', with_)
REGEXP_REPLACE(subject, '(\d)', '<$1>')
REGEXP_COUNT(subject, re) -- regular expressions, characters
REGEXP_INSTR(subject, re) -- regular expressions, characters
REGEXP_SUBSTR(subject, re) -- regular expressions
REGEXP_REPLACE(subject, '.*', 'x')
REGEXP_REPLACE(subject, 'b|\b', '-') -- regular expressions
REGEXP(s, 'a$') -- regular expressions
REGEXP_EXTRACT(subject, '(?<digits>\d+)', 1)
INSTR(u, r) * e
