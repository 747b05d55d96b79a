EXTRACT(MILLENNIUM FROM ts)
EXTRACT(CENTURY FROM ts)
EXTRACT(DECADE FROM ts) -- before 1970
EXTRACT(YEAR FROM ts) -- before 1970
EXTRACT(ISOYEAR FROM ts)
EXTRACT(QUARTER FROM ts) -- before 1970
EXTRACT(MONTH FROM ts) -- before 1970
EXTRACT(WEEK FROM ts)
EXTRACT(DAY FROM ts) -- before 1970
EXTRACT(DOY FROM ts) -- before 1970
EXTRACT(DOW FROM ts) -- before 1970
EXTRACT(ISODOW FROM ts) -- before 1970
EXTRACT(HOUR FROM ts) -- before 1970
EXTRACT(MINUTE FROM ts) -- before 1970
EXTRACT(SECOND FROM ts) -- before 1970
EXTRACT(MILLISECOND FROM ts) -- before 1970
EXTRACT(EPOCH FROM ts)
YEAR(ts) -- before 1970
QUARTER(ts) -- before 1970
MONTH(ts) -- before 1970
WEEK(ts)
DAYOFYEAR(ts) -- before 1970
DAYOFMONTH(ts) -- before 1970
DAYOFWEEK(ts) -- before 1970
HOUR(ts) -- before 1970
MINUTE(ts) -- before 1970
SECOND(ts) -- before 1970
FLOOR(ts TO YEAR) -- before 1970
FLOOR(ts TO QUARTER) -- before 1970
FLOOR(ts TO MONTH) -- before 1970
FLOOR(ts TO WEEK) -- before 1970
FLOOR(ts TO DAY)
FLOOR(ts TO HOUR)
FLOOR(ts TO MINUTE)
FLOOR(ts TO SECOND)
FLOOR(ts TO MILLISECOND)
CEIL(ts TO YEAR) -- before 1970
CEIL(ts TO QUARTER) -- calendar, before 1970
CEIL(ts TO MONTH) -- before 1970
CEIL(ts TO WEEK) -- calendar, before 1970
CEIL(ts TO DAY)
CEIL(ts TO HOUR)
CEIL(ts TO MINUTE)
CEIL(ts TO SECOND)
CEIL(ts TO MILLISECOND)
TIMESTAMPADD(YEAR, m, ts)
TIMESTAMPADD(QUARTER, m, ts)
TIMESTAMPADD(MONTH, m, ts)
TIMESTAMPADD(WEEK, m, ts)
TIMESTAMPADD(DAY, m, ts)
TIMESTAMPADD(HOUR, m, ts)
TIMESTAMPADD(MINUTE, m, ts)
TIMESTAMPADD(SECOND, m, ts)
TIMESTAMPADD(SECOND, edge, other)
TIMESTAMPADD(YEAR, edge, other) -- characters
TIMESTAMPDIFF(YEAR, ts, other)
TIMESTAMPDIFF(QUARTER, ts, other)
TIMESTAMPDIFF(MONTH, ts, other) -- calendar
TIMESTAMPDIFF(WEEK, ts, other) -- 64-bit INT
TIMESTAMPDIFF(DAY, ts, other)
TIMESTAMPDIFF(HOUR, ts, other)
TIMESTAMPDIFF(MINUTE, ts, other) -- 64-bit INT
TIMESTAMPDIFF(SECOND, ts, other) -- 64-bit INT

DATE_FORMAT(ts, 'yyyy-MM-dd HH:mm:ss.SSS')
DATE_FORMAT(ts, 'M/d/yy h:mm a')
DATE_FORMAT(ts, 'EEE EEEE MMM MMMM DDD Q y')
DATE_FORMAT(ts, 'yyyyMMdd''T''HH[:mm] S SSSSSS')
DATE_FORMAT(ts, 'X XXX xx Z z') -- time patterns
DATE_FORMAT(ts, 'YYYY-MM-dd') -- time patterns
DATE_FORMAT(other, layout) -- time patterns
DATE_FORMAT(stamp, 'dd/MM/yyyy HH:mm') -- timestamp text
TO_TIMESTAMP(stamp) -- timestamp text
TO_TIMESTAMP(dated, 'dd/MM/yyyy') -- timestamp text
TO_TIMESTAMP(dated, 'M/d/yy h:mm a')
TO_TIMESTAMP(dated, 'yyyyMMdd')
TO_TIMESTAMP(dated, 'd MMM yyyy')
TO_TIMESTAMP(dated, 'yyyy-MM-dd''T''HH:mm:ssXXX') -- timestamp text
TO_TIMESTAMP(dated, layout) -- timestamp text, time patterns
TO_TIMESTAMP_LTZ(epoch, 3) -- overflow
TO_TIMESTAMP_LTZ(epoch, 0) -- overflow
TO_TIMESTAMP_LTZ(epoch) -- overflow
TO_TIMESTAMP_LTZ(x, 0) -- overflow
TO_TIMESTAMP_LTZ(x, 3) -- overflow
TO_TIMESTAMP_LTZ(d, 0) -- epoch numbers
TO_TIMESTAMP_LTZ(d, 3)
TO_TIMESTAMP_LTZ(k, 6) -- epoch numbers
TO_TIMESTAMP_LTZ(stamp) -- timestamp text
TO_TIMESTAMP_LTZ(dated, 'dd/MM/yyyy') -- timestamp text
TO_TIMESTAMP_LTZ(wall, 'yyyy-MM-dd HH:mm:ss', region) -- zones
FROM_UNIXTIME(epoch) -- overflow, before 1970
FROM_UNIXTIME(k, 'dd/MM/yyyy HH:mm:ss')
FROM_UNIXTIME(k, layout) -- time patterns
UNIX_TIMESTAMP(stamp) -- timestamp text
UNIX_TIMESTAMP(dated, 'dd/MM/yyyy') -- timestamp text
UNIX_TIMESTAMP(dated, 'yyyy-MM-dd''T''HH:mm:ssXXX') -- timestamp text
CONVERT_TZ(wall, region, 'UTC') -- zones
CONVERT_TZ(wall, 'UTC', region) -- zones
CONVERT_TZ(stamp, 'UTC', 'Asia/Tokyo') -- timestamp text
DATE_FORMAT(TO_TIMESTAMP_LTZ(k, 0), 'yyyy-MM-dd HH:mm:ss')
TO_TIMESTAMP(stamp, 'yyyy-MM-dd HH:mm:ss') -- timestamp text
TO_TIMESTAMP(stamp, 'yyyy-MM-dd') -- timestamp text
