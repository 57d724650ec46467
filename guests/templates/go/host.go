// The host's `call`, `shell` and `repo`, which a plain module gets as JSON.

package main

import (
	"encoding/json"
	"errors"
	"slices"
	"unsafe"
)

// Call is the tool call, whichever client sent it.
type Call struct {
	Kind  string // shell, powershell, files, mcp, discard-worktree or other
	Text  string
	Cwd   string
	Files []struct {
		Action, Path string
		Recursive    bool
	}
	Server, Tool string
	Arguments    any
}

// Word is a text as a program gets it. Unless it is Known, Text ends at its first unknown part.
type Word struct {
	Text  string
	Known bool
}

// Option holds the spellings of one option, and the word that is or may be its value.
type Option struct {
	Names []string
	Value *Word
}

// Command is one program that a line would run. A wrapper and what it wraps are one each.
type Command struct {
	Program, Stdin, Folder           Word
	Arguments, Subcommands, Operands []Word
	Options                          []Option
	IsRemote                         bool `json:"is_remote"`
}

// ErrUnknown says that a line does not parse, or is too complex.
var ErrUnknown = errors.New("the command cannot be followed to its end")

// CurrentCall returns nil if the event has no call.
func CurrentCall() (*Call, error) { return ask[*Call](callCurrent, "") }

// Client is the name of the agent that sent the event.
func Client() (string, error) { return ask[string](callClient, "") }

// Commands is what this call's shell line would run. With ErrUnknown, it may run more.
func Commands() ([]Command, error) {
	line, err := ask[struct {
		Unknown  string
		Commands []Command
	}](shellCurrent, "")
	if line.Unknown != "" {
		err = ErrUnknown
	}
	return line.Commands, err
}

// Branch is empty when HEAD is detached. Like the next two, it needs `repo = true`.
func Branch(folder string) (string, error) { return ask[string](repoBranch, folder) }

// IsIgnored tells whether git ignores a file, or would once it is there.
func IsIgnored(path string) (bool, error) { return ask[bool](repoIsIgnored, path) }

// UnsavedFiles lists the staged, changed and untracked files beneath a folder.
func UnsavedFiles(folder string) ([]string, error) { return ask[[]string](repoUnsaved, folder) }

// Runs tells whether it is this program.
func (command Command) Runs(program string) bool {
	return command.Program == Word{program, true}
}

// HasSubcommand tells whether one of these is its subcommand.
func (command Command) HasSubcommand(names ...string) bool {
	return slices.ContainsFunc(command.Subcommands, func(word Word) bool {
		return word.Known && slices.Contains(names, word.Text)
	})
}

// Values returns each value of an option such as `--context`, however it was spelled.
func (command Command) Values(name string) (values []Word) {
	for _, option := range command.Options {
		if option.Value != nil && slices.Contains(option.Names, name) {
			values = append(values, *option.Value)
		}
	}
	return values
}

// UnmarshalJSON reads a string, or a list of pieces in which null is an unknown one.
func (word *Word) UnmarshalJSON(data []byte) error {
	if word.Known = data[0] == '"'; word.Known {
		return json.Unmarshal(data, &word.Text)
	}
	var pieces [1]string
	err := json.Unmarshal(data, &pieces)
	word.Text = pieces[0]
	return err
}

func ask[T any](question func(string) uint32, argument string) (T, error) {
	data := make([]byte, question(argument))
	takeAnswer(unsafe.Pointer(&data[0]))
	var answer struct {
		Ok    T
		Error string
	}
	err := json.Unmarshal(data, &answer)
	if answer.Error != "" {
		err = errors.New(answer.Error)
	}
	return answer.Ok, err
}

//go:wasmimport hookhost:json/answer take
func takeAnswer(buffer unsafe.Pointer)

//go:wasmimport hookhost:json/call current
func callCurrent(string) uint32

//go:wasmimport hookhost:json/call client
func callClient(string) uint32

//go:wasmimport hookhost:json/shell current
func shellCurrent(string) uint32

//go:wasmimport hookhost:json/repo branch
func repoBranch(string) uint32

//go:wasmimport hookhost:json/repo is-ignored
func repoIsIgnored(string) uint32

//go:wasmimport hookhost:json/repo unsaved-files
func repoUnsaved(string) uint32
