package jobspec

import (
	"maps"
	"slices"
	"strings"
)

// configEntry is a config key as the user wrote it.
type configEntry struct {
	written string
	value   value
}

// decodeConfig merges a document's config with the overrides, under the keys' current names, and checks the result.
func decodeConfig(v value, overrides map[string]string) map[string]string {
	d := v.doc
	before := len(d.problems)
	entries := currentEntries(v, v.entries())

	var given []entry
	for _, key := range slices.Sorted(maps.Keys(overrides)) {
		given = append(given, entry{key, nowhere, &node{kind: scalarNode, at: nowhere, text: overrides[key]}})
	}
	maps.Copy(entries, currentEntries(value{doc: d, path: path{owner: "-D"}}, given))

	reader := configReader{config: map[string]string{}}
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		switch text, ok := entries[key].value.scalar(); {
		case !ok:
			reader.unsure = true
		case firstNonText(text) != nowhere:
			entries[key].value.fail(notText)
		default:
			reader.config[key] = strings.TrimSpace(text)
		}
	}
	reader.unsure = reader.unsure || len(d.problems) > before
	reader.settings()
	for _, failure := range reader.failures {
		entries[failure.key].value.fail("%s", failure.message)
	}
	if len(reader.config) == 0 {
		return nil
	}
	return reader.config
}

// currentEntries returns the entries of one source of config by their current names.
func currentEntries(config value, written []entry) map[string]configEntry {
	entries := map[string]configEntry{}
	for _, e := range written {
		if config.doc.problems.Full() {
			break
		}
		v := config.child(e.key, e.value)
		key, err := currentKey(e.key)
		other, repeated := entries[key]
		switch {
		case e.value.kind == mappingNode:
			v.doc.report(e.at, v.path, "config keys are not nested; write each on one line with dots, as in %sinterval: 10s", checkpointPrefix)
		case err != nil:
			v.doc.report(e.at, v.path, "%v", err)
		case repeated:
			v.doc.report(e.at, v.path, "is another name for %q, which is also set; keep one of the two", other.written)
		default:
			entries[key] = configEntry{e.key, v}
		}
	}
	return entries
}
