// Package traffic carries the requests and answers of opencloudtest's servers to the tests that check them against
// Roblox's OpenAPI contract.
//
// Users import opencloudtest, so whatever it imports is in their module graphs. The OpenAPI library is therefore in
// a module of its own, services/opencloud/contract, and the traffic reaches it through files.
package traffic

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"sync"
)

// FolderVariable is the environment variable that names the folder to record in. `make test` sets it.
const FolderVariable = "KEEPBLOX_OPENCLOUD_TRAFFIC"

// Exchange is one request and its answer.
type Exchange struct {
	Test string // the name of the test that made the server

	Method, URI   string
	Template      string            // the operation's path, as the contract spells it
	Params        map[string]string // the values of the template's parameters
	Header        http.Header
	ContentLength int64
	Body          []byte

	Status int
	Answer []byte
}

// recorder writes this process's file, which stays open until the process ends. Writes to it are not buffered.
var recorder struct {
	sync.Mutex
	encoder *gob.Encoder
}

// Record adds an exchange to the folder that [FolderVariable] names. It does nothing if the variable is empty.
func Record(e Exchange) error {
	folder := os.Getenv(FolderVariable)
	if folder == "" {
		return nil
	}
	recorder.Lock()
	defer recorder.Unlock()
	if recorder.encoder == nil {
		file, err := os.CreateTemp(folder, filepath.Base(os.Args[0])+"-*.gob")
		if err != nil {
			return err
		}
		recorder.encoder = gob.NewEncoder(file)
	}
	return recorder.encoder.Encode(e)
}

// Replay calls visit with each exchange that was recorded in a folder. The processes that recorded must have ended.
func Replay(folder string, visit func(Exchange)) error {
	files, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	for _, file := range files {
		err := replayFile(filepath.Join(folder, file.Name()), visit)
		if err != nil {
			return fmt.Errorf("%s: %w", file.Name(), err)
		}
	}
	return nil
}

func replayFile(path string, visit func(Exchange)) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	decoder := gob.NewDecoder(file)
	for {
		var e Exchange
		err := decoder.Decode(&e)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		visit(e)
	}
}
