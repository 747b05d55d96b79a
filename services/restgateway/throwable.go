package restgateway

import (
	"encoding/binary"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/neap-stream/neap/internal/api"
)

// failureClass stands where Flink puts the name of an exception's class.
const failureClass = "neap.Failure"

// The type codes of the Java Object Serialization Stream Protocol.
const (
	javaHeader       = "\xac\xed\x00\x05"
	javaNull         = 0x70
	javaClass        = 0x72
	javaObject       = 0x73
	javaEndOfBlock   = 0x78
	javaLongString   = 0x7c
	javaSerializable = 0x02
	javaObjectField  = 'L'
)

func failureCause(message string) *api.FailureCause {
	return &api.FailureCause{Class: failureClass, StackTrace: message, SerializedThrowable: serializedThrowable(message)}
}

// serializedThrowable returns Flink's SerializedThrowable as Java serializes it, which is the only part of
// a failure that Flink's client reads. Java gives the fields that a stream leaves out their defaults.
func serializedThrowable(message string) []byte {
	stream := append([]byte(javaHeader), javaObject)
	stream = appendJavaClass(stream, "org.apache.flink.util.SerializedThrowable", 7284183123441947635,
		"fullStringifiedStackTrace", "originalErrorClassName")
	stream = appendJavaClass(stream, "java.lang.Exception", -3387516993124229948)
	stream = appendJavaClass(stream, "java.lang.Throwable", -3042686055658047285, "detailMessage")
	stream = append(stream, javaNull) // Throwable has no serializable superclass.
	// The values run from the superclass down.
	for _, value := range []string{message, failureClass + ": " + message + "\n", failureClass} {
		stream = appendJavaString(stream, value)
	}
	return stream
}

// appendJavaClass describes a class whose fields are all strings. Its superclass must follow.
func appendJavaClass(stream []byte, name string, serialVersion int64, fields ...string) []byte {
	stream = appendJavaName(append(stream, javaClass), name)
	stream = binary.BigEndian.AppendUint64(stream, uint64(serialVersion))
	stream = binary.BigEndian.AppendUint16(append(stream, javaSerializable), uint16(len(fields)))
	for _, field := range fields {
		stream = appendJavaName(append(stream, javaObjectField), field)
		stream = appendJavaString(stream, "Ljava/lang/String;")
	}
	return append(stream, javaEndOfBlock)
}

func appendJavaName(stream []byte, ascii string) []byte {
	return append(binary.BigEndian.AppendUint16(stream, uint16(len(ascii))), ascii...)
}

// appendJavaString writes modified UTF-8, which encodes each UTF-16 unit by itself, and NUL as two bytes.
func appendJavaString(stream []byte, text string) []byte {
	var encoded []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		switch {
		case unit == 0:
			encoded = append(encoded, 0xc0, 0x80)
		case utf16.IsSurrogate(rune(unit)):
			encoded = append(encoded, 0xed, 0x80|byte(unit>>6&0x3f), 0x80|byte(unit&0x3f))
		default:
			encoded = utf8.AppendRune(encoded, rune(unit))
		}
	}
	return append(binary.BigEndian.AppendUint64(append(stream, javaLongString), uint64(len(encoded))), encoded...)
}
