package cloudmock

import (
	"encoding/json"
	"fmt"
	"net/http"
)

// response is what a route answers. It is sent after the server's lock is released.
type response interface{ send(http.ResponseWriter) }

// object is a JSON object. The mock spells out its keys, and shares no type with the client it tests.
type object map[string]any

func (o object) send(w http.ResponseWriter) {
	text, err := json.Marshal(o)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	document(text).send(w)
}

// document is JSON that is sent as it is.
type document []byte

func (d document) send(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(d)
}

// refusal is an HTTP error status.
type refusal int

func (r refusal) send(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(int(r))
	fmt.Fprintf(w, `{"code":%d,"message":%q}`, r, http.StatusText(int(r)))
}
