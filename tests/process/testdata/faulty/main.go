// Command faulty is a user's binary whose function has a bug.
package main

import (
	"github.com/neap-stream/neap/pkg/neap"
	"github.com/neap-stream/neap/pkg/sdk"
)

type number struct{ I int64 }

func divide(a, b int64) int64 { return a / b }

func main() {
	neap.Main(sdk.NewProcess("divide", func(s *sdk.Setup) (sdk.Process[number, number], error) {
		var options struct{ By int64 }
		err := s.Options(&options)
		return sdk.Process[number, number]{OnRow: func(c *sdk.Context[number], row number) error {
			c.Emit(number{I: divide(row.I, options.By)})
			return nil
		}}, err
	}))
}
