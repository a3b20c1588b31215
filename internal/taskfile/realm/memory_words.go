package realm

import "strings"

// words names what is accessed, for the story of a race.
func (a access) words() string {
	switch {
	case a.object == nil && a.key == "":
		return "a promise"
	case a.object == nil && a.name != hashOf("anything"):
		return "the variable " + a.key
	case a.part == property && isIndex(a.key):
		return "item " + a.key + " of " + a.kind()
	case a.part == property:
		return "the property " + strings.TrimPrefix(a.key, "@@")
	case a.part == entry && !strings.HasPrefix(a.key, objectKey) && a.object.ExportType() != bufferType:
		return "the entry " + quote(a.key) + " of " + a.kind()
	case a.part == entry:
		return "a part of " + a.kind()
	}
	return a.kind()
}

func (r *record) kind() string {
	switch r.object.ExportType() {
	case promiseType:
		return "a promise"
	case bufferType:
		return "a buffer"
	case mapType:
		return "a Map"
	}
	if r.object.ClassName() == "Array" {
		return "an array"
	} else if r.object.ExportType() == setType {
		return "a Set"
	}
	return "an object"
}
