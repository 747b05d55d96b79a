package expr

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/decimal"
)

var (
	errNotJSON       = errors.New("the text is not JSON")
	errNoJSONValue   = errors.New("there is nothing, or null, at the path")
	errNotJSONScalar = errors.New("the value is an object or an array; JSON_QUERY returns those")
	errJSONScalar    = errors.New("the value is not an object or an array; JSON_VALUE returns the others")
	errJSONType      = errors.New("the value does not suit the type after RETURNING; add NULL ON ERROR, or CAST its text")
)

func init() {
	define("IS_JSON", isJSON)
	define("JSON_EXISTS", jsonExists)
	define("JSON_VALUE", jsonValue)
	define("JSON_QUERY", jsonQuery)
}

func isJSON(c *call) *Expr {
	c.takes(1, batch.String)
	kind := c.keyword.Text
	return c.build(booleanType, kernel{seesNulls: true, newRow: func() rowFunc {
		var reader jsonReader
		return func(r *row) error {
			value := reader.open(r.text(0))
			switch {
			case value == nil:
				return r.putBool(false)
			case kind == "OBJECT":
				return r.putBool(value[0] == '{')
			case kind == "ARRAY":
				return r.putBool(value[0] == '[')
			}
			return r.putBool(kind != "SCALAR" || isJSONScalar(value))
		}
	}})
}

// jsonLookup is what the functions of a document and a path differ in.
type jsonLookup struct {
	// found puts the result for a value other than null. If there is none it puts nothing, and says why.
	found func(r *row, reader *jsonReader, value []byte) error
	// A lax path that finds nothing suitable is empty, and a strict one is an error.
	onEmpty, onError func(r *row, cause error) error
}

func (l jsonLookup) build(c *call, result batch.Type) *Expr {
	paths := prepare(c, 1, parseJSONPath, jsonPath{})
	return c.build(result, kernel{seesNulls: true, newRow: func() rowFunc {
		var reader jsonReader
		compute := paths.rowWith(func(r *row, path jsonPath) error { return l.compute(r, &reader, path) })
		return func(r *row) error {
			if r.isNull(0) || r.isNull(1) {
				return r.putNull()
			}
			return compute(r)
		}
	}})
}

func (l jsonLookup) compute(r *row, reader *jsonReader, path jsonPath) error {
	cause := errNotJSON
	if document := reader.open(r.text(0)); string(document) == "null" {
		return l.onError(r, errNoJSONValue)
	} else if document != nil {
		cause = errNoJSONValue
		if value := reader.find(document, path); value != nil && string(value) != "null" {
			cause = l.found(r, reader, value)
		}
	}
	switch {
	case cause == nil, errors.Is(cause, errJSONType), errors.Is(cause, errOverflow):
		return cause
	case path.lax:
		return l.onEmpty(r, cause)
	}
	return l.onError(r, cause)
}

// jsonFallback checks an ON EMPTY or ON ERROR clause, whose action is by default the first of those allowed.
// The value after DEFAULT becomes an argument of the call.
func jsonFallback(c *call, f fallback, result batch.Type, allowed ...string) func(*row, error) error {
	action := cmp.Or(f.action.Text, allowed[0])
	if !slices.Contains(allowed, action) {
		reject(f.action.Offset, "%s takes no %s here; write one of %s", c.name, action, strings.Join(allowed, ", "))
	}
	switch action {
	case "ERROR":
		return func(_ *row, cause error) error { return cause }
	case "TRUE", "FALSE":
		return func(r *row, _ error) error { return r.putBool(action == "TRUE") }
	case "EMPTY ARRAY":
		return func(r *row, _ error) error { return r.putBuilt(append(r.scratch, "[]"...)) }
	case "EMPTY OBJECT":
		return func(r *row, _ error) error { return r.putBuilt(append(r.scratch, "{}"...)) }
	case "DEFAULT":
		arg := len(c.args)
		c.args = append(c.args, convert(f.value, result))
		return func(r *row, _ error) error { return r.putArg(arg) }
	}
	return func(r *row, _ error) error { return r.putNull() }
}

func rejectClause(c *call, present bool, clause string) {
	if present {
		reject(c.offset, "%s takes no %s; remove it", c.name, clause)
	}
}

func jsonExists(c *call) *Expr {
	c.takes(2, batch.String, batch.String)
	rejectClause(c, c.returning != nil, "RETURNING")
	rejectClause(c, c.wrapper != "", "WRAPPER")
	rejectClause(c, c.onEmpty.action.Text != "", "ON EMPTY")
	return jsonLookup{
		found:   func(r *row, _ *jsonReader, _ []byte) error { return r.putBool(true) },
		onEmpty: func(r *row, _ error) error { return r.putBool(false) },
		onError: jsonFallback(c, c.onError, booleanType, "FALSE", "TRUE", "UNKNOWN", "ERROR"),
	}.build(c, booleanType)
}

func jsonValue(c *call) *Expr {
	c.takes(2, batch.String, batch.String)
	rejectClause(c, c.wrapper != "", "WRAPPER")
	to := *cmp.Or(c.returning, &target{typ: stringType})
	if to.typ.Kind == batch.Timestamp || to.typ.Kind == batch.Bytes || to.length > 0 {
		reject(c.offset, "JSON_VALUE returns a STRING, a BOOLEAN or a number, not %s; CAST its result", to)
	}
	c.text = c.spelling()
	l := jsonLookup{
		onEmpty: jsonFallback(c, c.onEmpty, to.typ, "NULL", "ERROR", "DEFAULT"),
		onError: jsonFallback(c, c.onError, to.typ, "NULL", "ERROR", "DEFAULT"),
	}
	handlesErrors := c.onError.action.Text != ""
	l.found = func(r *row, reader *jsonReader, value []byte) error {
		if !isJSONScalar(value) {
			return errNotJSONScalar
		}
		err := putJSONScalar(r, reader, value)
		if err != nil && handlesErrors {
			return l.onError(r, err)
		}
		return err
	}
	return l.build(c, to.typ).flavoured(to.flavour)
}

func putJSONScalar(r *row, reader *jsonReader, value []byte) error {
	kind, isBoolean := r.out.Type.Kind, value[0] == 't' || value[0] == 'f'
	switch {
	case kind == batch.String:
		return r.putText(reader.scalarText(value))
	case value[0] == '"', isBoolean != (kind == batch.Boolean), kind == batch.BigInt && bytes.ContainsAny(value, ".eE"):
		return errJSONType
	case isBoolean:
		return r.putBool(value[0] == 't')
	case kind == batch.Double:
		number, _ := strconv.ParseFloat(string(value), 64) // It is infinite if out of range.
		return putFinite(r, number, false)
	}
	number, err := decimal.Parse(value, r.out.Type.Scale)
	return putExact(r, number, err == nil)
}

func jsonQuery(c *call) *Expr {
	c.takes(2, batch.String, batch.String)
	rejectClause(c, c.returning != nil && *c.returning != target{typ: stringType}, "RETURNING other than STRING")
	wrapper := c.wrapper
	return jsonLookup{
		found: func(r *row, reader *jsonReader, value []byte) error {
			switch {
			case wrapper == "UNCONDITIONAL", wrapper == "CONDITIONAL" && value[0] != '[':
				return r.putBuilt(append(reader.appendCanonical(append(r.scratch, '['), value), ']'))
			case isJSONScalar(value):
				return errJSONScalar
			}
			return r.putBuilt(reader.appendCanonical(r.scratch, value))
		},
		onEmpty: jsonFallback(c, c.onEmpty, stringType, "NULL", "ERROR", "EMPTY ARRAY", "EMPTY OBJECT"),
		onError: jsonFallback(c, c.onError, stringType, "NULL", "ERROR", "EMPTY ARRAY", "EMPTY OBJECT"),
	}.build(c, stringType)
}
