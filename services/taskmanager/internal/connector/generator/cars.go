// Package generator makes up records, the same ones on every run.
//
// It never sleeps or reads a clock: pacing is the task's business.
package generator

import (
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
)

const (
	splitPrefix     = "car-"
	positionVersion = 1

	// Speeds are in km/h.
	startSpeed  = 50
	speedChange = 5
	topSpeed    = 100
)

var startMillis = time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC).UnixMilli()

type cars struct{ spec *jobspec.Cars }

// NewCars returns a source with one split per car, and one reading per second of driving.
// Its columns are car, speed, distance and ts.
func NewCars(spec *jobspec.Cars) connector.Source { return cars{spec} }

func (c cars) Bounded() bool { return c.spec.Readings > 0 }

func (c cars) Discover() ([]string, error) {
	splits := make([]string, c.spec.Count)
	for i := range splits {
		splits[i] = splitPrefix + strconv.Itoa(i+1)
	}
	return splits, nil
}

// Size implements [connector.Sized].
func (cars) Size(string) (float64, error) { return 1, nil }

func (c cars) Open(split string, stored []byte, _ connector.Reject) (connector.Reader, error) {
	digits, isCar := strings.CutPrefix(split, splitPrefix)
	number, err := strconv.Atoi(digits)
	if !isCar || err != nil || number < 1 || number > c.spec.Count {
		return nil, connector.Permanent(fmt.Errorf(
			"the job was reading %q, which is not one of the generator's %d cars; restore the source, or start the job afresh", split, c.spec.Count))
	}
	r := &car{number: int64(number), seed: c.spec.Seed, readings: math.MaxInt64, at: position{Version: positionVersion, Speed: startSpeed}}
	if c.Bounded() {
		r.readings = c.spec.Readings
	}
	if stored == nil {
		return r, nil
	}
	if err := connector.RefuseNewer("the saved position of "+split, connector.VersionAfter("", stored), positionVersion); err != nil {
		return nil, err
	}
	if n, err := binary.Decode(stored, binary.LittleEndian, &r.at); err != nil || n != len(stored) || r.at.Version != positionVersion {
		return nil, connector.Permanent(fmt.Errorf("the saved position of %s is not one that this version's generator wrote; "+
			"resume with the version and the kind of source that saved it, or start the job afresh", split))
	}
	return r, nil
}

// position is the next reading. It is a stored format: these fields in order, little-endian.
type position struct {
	Version     uint8
	Step, Speed int64
	// SpeedSum is the distance in units of 1/3.6 m. It is whole, so no rounding error builds up.
	SpeedSum int64
}

type car struct {
	number, seed, readings int64
	at                     position
}

func (c *car) Read(into *batch.Batch, limit int) error {
	for range min(int64(limit), c.readings-c.at.Step) {
		decimetres := (100*c.at.SpeedSum + 18) / 36
		into.Columns[0].AppendInt(c.number)
		into.Columns[1].AppendInt(c.at.Speed)
		into.Columns[2].AppendFloat(float64(decimetres) / 10)
		into.Columns[3].AppendInt(startMillis + c.at.Step*time.Second.Milliseconds())
		c.drive()
	}
	if c.at.Step >= c.readings {
		return io.EOF
	}
	return nil
}

func (c *car) drive() {
	c.at.Step++
	if c.accelerates() {
		c.at.Speed = min(c.at.Speed+speedChange, topSpeed)
	} else {
		c.at.Speed = max(c.at.Speed-speedChange, 0)
	}
	c.at.SpeedSum += c.at.Speed
}

// accelerates tosses a coin that depends on the seed, the car and the step alone.
func (c *car) accelerates() bool {
	var key [24]byte
	binary.LittleEndian.PutUint64(key[0:], uint64(c.seed))
	binary.LittleEndian.PutUint64(key[8:], uint64(c.number))
	binary.LittleEndian.PutUint64(key[16:], uint64(c.at.Step))
	return xxhash.Sum64(key[:])&1 == 1
}

func (c *car) Position() []byte {
	stored, _ := binary.Append(nil, binary.LittleEndian, c.at) // fails only on types without a fixed size
	return stored
}

func (c *car) Share() float64 { return float64(c.at.Step) / float64(c.readings) }

func (*car) Close() error { return nil }
