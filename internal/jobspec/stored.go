package jobspec

import (
	"bytes"
	"encoding/json"
	"fmt"
)

// storedJob is the stored form: a job's fields beside the version.
type storedJob struct {
	FormatVersion int `json:"formatVersion"`
	Job
}

// Marshal returns a job's stored form. Equal jobs give equal bytes.
func Marshal(job *Job) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(storedJob{FormatVersion, *job}); err != nil {
		return nil, fmt.Errorf("encode job %q: %w", job.Name, err)
	}
	return bytes.TrimSuffix(out.Bytes(), []byte("\n")), nil
}

// Unmarshal reads what [Marshal] wrote. It refuses a field that it does not know, rather than run a different job.
func Unmarshal(data []byte) (*Job, error) {
	var header struct {
		FormatVersion int `json:"formatVersion"`
	}
	switch err := json.Unmarshal(data, &header); {
	case err != nil:
		return nil, fmt.Errorf("the stored job is damaged: %w", err)
	case header.FormatVersion > FormatVersion:
		return nil, fmt.Errorf("the stored job has format version %d, but this Neap reads up to version %d; upgrade Neap",
			header.FormatVersion, FormatVersion)
	case header.FormatVersion < 1:
		return nil, fmt.Errorf("the stored job is damaged: its format version is %d", header.FormatVersion)
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	var stored storedJob
	if err := decoder.Decode(&stored); err != nil {
		return nil, fmt.Errorf("the stored job is damaged, or was written by a newer Neap: %w", err)
	}
	return &stored.Job, nil
}
