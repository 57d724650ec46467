package main

import "strings"

func handle(Event) (Answer, error) {
	commands, err := Commands()
	for _, command := range commands {
		if !command.Runs("kubectl") || command.HasSubcommand("get", "describe", "logs") {
			continue
		}
		for _, context := range command.Values("--context") {
			if strings.HasPrefix(context.Text, "prod") {
				return Answer{Deny: "Production is read-only."}, nil
			}
			if !context.Known {
				return Answer{Ask: "This context may be production."}, nil
			}
		}
	}
	return Answer{}, err
}
