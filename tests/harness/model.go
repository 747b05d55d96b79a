package harness

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
)

// Reading is a row of the top-speed job's input, and of its output.
type Reading struct {
	Car      int64   `json:"car"`
	Speed    int64   `json:"speed"`
	Distance float64 `json:"distance"`
	// Time is in UTC, so that readings compare with ==.
	Time time.Time `json:"ts"`
}

// ParseReadings decodes JSON lines.
func ParseReadings(t testing.TB, rows []string) []Reading {
	t.Helper()
	readings := make([]Reading, len(rows))
	for i, row := range rows {
		decoder := json.NewDecoder(strings.NewReader(row))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&readings[i]); err != nil {
			t.Fatalf("%q is not a reading: %v", row, err)
		}
		readings[i].Time = readings[i].Time.UTC()
	}
	return readings
}

// topSpeeds is Flink's TopSpeedWindowing, written as plainly as can be. It shares no code with the product.
func topSpeeds(input []Reading) (output []Reading) {
	const metres, history = 50, 10 * time.Second
	windows, references := map[int64][]Reading{}, map[int64]float64{}
	for _, reading := range input {
		car := reading.Car
		if windows[car] == nil {
			references[car] = reading.Distance
		}
		windows[car] = append(windows[car], reading)
		if reading.Distance-references[car] <= metres {
			continue
		}
		references[car] = reading.Distance

		newest := slices.MaxFunc(windows[car], func(a, b Reading) int { return a.Time.Compare(b.Time) }).Time
		windows[car] = slices.DeleteFunc(windows[car], func(r Reading) bool { return newest.Sub(r.Time) >= history })
		fastest := windows[car][0]
		for _, r := range windows[car] {
			if r.Speed > fastest.Speed {
				fastest = r
			}
		}
		output = append(output, fastest)
	}
	return output
}

// driveCars makes up the same traces every time. They are rich in the cases that the rules decide:
// tied speeds, steps of exactly the threshold, readings exactly on the evictor's cut-off, readings
// out of order, long gaps, and odometers that run backwards.
func driveCars(cars, readingsPerCar int) []Reading {
	random := rand.New(rand.NewPCG(1, 2))
	fleet := make([]Reading, cars)
	for i := range fleet {
		fleet[i] = Reading{Car: int64(i + 1), Speed: 60, Time: time.Date(2024, time.March, 1, 8, 0, 0, 0, time.UTC)}
	}
	var readings []Reading
	for range cars * readingsPerCar {
		car := &fleet[random.IntN(cars)]
		car.Speed = min(130, max(0, car.Speed+10*(random.Int64N(3)-1)))
		car.Distance += float64(car.Speed) / 4
		car.Time = car.Time.Add(time.Second)
		reading := *car
		switch random.IntN(100) {
		case 0:
			reading.Time = reading.Time.Add(-time.Duration(random.IntN(15_000)) * time.Millisecond)
		case 1:
			car.Time = car.Time.Add(time.Minute)
		case 2:
			car.Distance -= 80
		}
		readings = append(readings, reading)
	}
	return readings
}
