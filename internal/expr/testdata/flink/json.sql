JSON_VALUE(doc, '$')
JSON_VALUE(doc, '$.a')
JSON_VALUE(doc, 'lax $.a')
JSON_VALUE(doc, 'strict $.a')
JSON_VALUE(doc, '$.a.b[1]')
JSON_VALUE(doc, '$.a[0].b')
JSON_VALUE(doc, '$[0]')
JSON_VALUE(doc, '$[-1]')
JSON_VALUE(doc, '$[''c d'']')
JSON_VALUE(doc, '$.a[*].b')
JSON_EXISTS(doc, '$')
JSON_EXISTS(doc, '$.a')
JSON_EXISTS(doc, 'lax $.a')
JSON_EXISTS(doc, 'strict $.a')
JSON_EXISTS(doc, '$.a.b[1]')
JSON_EXISTS(doc, '$.a[0].b')
JSON_EXISTS(doc, '$[0]')
JSON_EXISTS(doc, '$[-1]')
JSON_EXISTS(doc, '$[''c d'']')
JSON_EXISTS(doc, '$.a[*].b')
JSON_QUERY(doc, '$')
JSON_QUERY(doc, '$.a')
JSON_QUERY(doc, 'lax $.a')
JSON_QUERY(doc, 'strict $.a')
JSON_QUERY(doc, '$.a.b[1]')
JSON_QUERY(doc, '$.a[0].b')
JSON_QUERY(doc, '$[0]')
JSON_QUERY(doc, '$[-1]')
JSON_QUERY(doc, '$[''c d'']')
JSON_QUERY(doc, '$.a[*].b')
JSON_VALUE(doc, '$.a' RETURNING INTEGER) -- 64-bit INT
JSON_VALUE(doc, '$.a' RETURNING BIGINT) -- more syntax
JSON_VALUE(doc, '$.a' RETURNING DOUBLE) -- fewer failures
JSON_VALUE(doc, '$.a' RETURNING BOOLEAN)
JSON_VALUE(doc, '$.a' DEFAULT 'empty' ON EMPTY DEFAULT 'error' ON ERROR)
JSON_VALUE(doc, 'lax $.a' DEFAULT 'empty' ON EMPTY DEFAULT 'error' ON ERROR)
JSON_VALUE(doc, '$.a' ERROR ON ERROR)
JSON_VALUE(doc, 'lax $.a' ERROR ON EMPTY)
JSON_EXISTS(doc, '$.a' TRUE ON ERROR)
JSON_EXISTS(doc, '$.a' UNKNOWN ON ERROR)
JSON_EXISTS(doc, '$.a' ERROR ON ERROR)
JSON_EXISTS(doc, 'lax $.a' TRUE ON ERROR)
JSON_QUERY(doc, '$.a' WITH ARRAY WRAPPER)
JSON_QUERY(doc, '$.a' WITH CONDITIONAL ARRAY WRAPPER)
JSON_QUERY(doc, '$.a' EMPTY ARRAY ON EMPTY EMPTY OBJECT ON ERROR)
JSON_QUERY(doc, 'lax $.a' EMPTY ARRAY ON EMPTY EMPTY OBJECT ON ERROR)
JSON_QUERY(doc, '$.a' ERROR ON ERROR)
JSON_QUERY(doc, '$.*')
JSON_QUERY(doc, 'lax $.a[*].b')
doc IS JSON
doc IS NOT JSON
doc IS JSON VALUE
doc IS JSON OBJECT
doc IS JSON ARRAY
doc IS JSON SCALAR
JSON_VALUE(sloppy, '$.a') -- JSON
JSON_QUERY(sloppy, '$') -- JSON
JSON_QUERY(sloppy, '$.*') -- JSON
sloppy IS JSON -- JSON
JSON_VALUE(doc, '$.a' RETURNING INTEGER DEFAULT -1 ON ERROR) -- 64-bit INT, JSON
JSON_VALUE(doc, '$.b' DEFAULT r ON ERROR) -- more syntax
