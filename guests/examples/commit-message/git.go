package main

import "strings"

// commitMessage returns the message that a command gives to `git commit`, if it can be known.
func commitMessage(command Command) (message string, known bool) {
	if !command.Runs("git") || !command.HasSubcommand("commit") {
		return "", false
	}
	// With these, git writes the subject.
	if len(command.Values("--fixup"))+len(command.Values("--squash")) > 0 {
		return "", false
	}
	paragraphs := command.Values("--message")
	for _, file := range command.Values("--file") {
		if file.Text != "-" {
			return "", false
		}
		paragraphs = append(paragraphs, command.Stdin)
	}
	if len(paragraphs) == 0 {
		return "", false
	}
	// The rules judge nothing after the first paragraph.
	first := paragraphs[0]
	return first.Text, first.Known || strings.Contains(first.Text, "\n\n")
}
