package format_test

import (
	"testing"

	"github.com/neap-stream/neap/internal/jobspec"
)

func TestAMemberInAnotherStyleIsNotReadAsNull(t *testing.T) {
	const record = `{"userId":1,"Unit Price":2,"_id":3,"shop":{"ID":4},"items":[{"itemNo":5}]}`
	for columns, want := range map[string]string{
		"user_id BIGINT":           `FROM '$.userId'`,
		"unit_price BIGINT":        `FROM '$["Unit Price"]'`,
		"v BIGINT shop id":         `FROM '$.shop.ID'`,
		"v BIGINT Shop ID":         `FROM '$.shop.ID'`,
		"v BIGINT items 0 item_no": `FROM '$.items[0].itemNo'`,
		"v BIGINT shop.ID":         `a path starts with $, so give the column FROM '$.shop.ID'`,
		"v BIGINT items[0].itemNo": `FROM '$.items[0].itemNo'`,
	} {
		wantRefusal(t, source(jobspec.JSON, columns), record, want)
	}
	wantRows(t, source(jobspec.JSON, "id BIGINT, userId BIGINT, user_id BIGINT, v BIGINT userId.x, shopper BIGINT"), record,
		`{"id":null,"userId":1,"user_id":null,"v":null,"shopper":null}`)
}
