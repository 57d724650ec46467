// This guest denies a `git commit` whose message breaks the usual rules.
package main

import (
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"
)

type rules struct {
	MaxSubject     int            `json:"max_subject"`
	SubjectPattern *regexp.Regexp `json:"subject_pattern"`
}

func handle(Event) (Answer, error) {
	// It checks style, so a line that cannot be followed passes.
	commands, err := Commands()
	if err != nil {
		return Answer{}, nil
	}
	config := rules{MaxSubject: 72}
	if err := ReadConfig(&config); err != nil {
		return Answer{}, fmt.Errorf("reading the config: %w", err)
	}
	for _, command := range commands {
		message, known := commitMessage(command)
		if faults := config.faults(message); known && len(faults) > 0 {
			return Answer{Deny: "Reword the commit message: " + strings.Join(faults, "; ") + "."}, nil
		}
	}
	return Answer{}, nil
}

func (config rules) faults(message string) (faults []string) {
	// Git strips the same space.
	lines := strings.Split(strings.TrimSpace(message), "\n")
	subject := strings.TrimSpace(lines[0])
	if subject == "" {
		return []string{"write a subject"}
	}
	// Git matches these with an earlier subject, which cannot change.
	if strings.HasPrefix(subject, "fixup! ") || strings.HasPrefix(subject, "squash! ") {
		return nil
	}
	if length := utf8.RuneCountInString(subject); length > config.MaxSubject {
		faults = append(faults, fmt.Sprintf("cut the subject from %d characters to %d", length, config.MaxSubject))
	}
	if strings.HasSuffix(subject, ".") {
		faults = append(faults, "drop the full stop from the subject")
	}
	if config.SubjectPattern != nil && !config.SubjectPattern.MatchString(subject) {
		faults = append(faults, fmt.Sprintf("make the subject match `%s`", config.SubjectPattern))
	}
	if len(lines) > 1 && strings.TrimSpace(lines[1]) != "" {
		faults = append(faults, "put a blank line after the subject")
	}
	return faults
}
