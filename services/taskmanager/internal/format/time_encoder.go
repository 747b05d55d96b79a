package format

import "time"

const millisPerDay = 24 * 60 * 60 * 1000

// appendTimestamp writes RFC 3339 in UTC, with milliseconds unless they are zero.
func appendTimestamp(dst []byte, epochMillis int64) []byte {
	at := time.UnixMilli(epochMillis).UTC()
	if epochMillis < earliestTimestamp || epochMillis > latestTimestamp {
		dst = at.AppendFormat(dst, "2006-01-02T15:04:05")
	} else {
		year, month, day := at.Date()
		date := eightDigits(uint64(year*1e4+int(month)*100+day)) | '0'*eachByte
		dst = appendWord(dst, date&0xffffffff|'-'<<32|date>>32&0xffff<<40|'-'<<56, len("2001-01-"))
		dst = appendWord(dst, date>>48|'T'<<16, len("31T"))
		seconds := uint64(epochMillis-earliestTimestamp) % millisPerDay / 1000
		clock := eightDigits(seconds/3600*1e6 + seconds/60%60*1e3 + seconds%60) // It has a zero in the place of each colon.
		dst = appendWord(dst, clock|clockZeros, len("23:59:00"))
	}
	if millis := at.Nanosecond() / int(time.Millisecond); millis != 0 {
		return append(dst, '.', byte('0'+millis/100), byte('0'+millis/10%10), byte('0'+millis%10), 'Z')
	}
	return append(dst, 'Z')
}
