package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/neap-stream/neap/internal/suggest"
)

func variableOf(flag *pflag.Flag) string {
	return "NEAP_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
}

// applyEnvironment sets each flag that the command line left alone from its
// variable, unless that is empty. Such a flag counts as changed.
func applyEnvironment(flags *pflag.FlagSet) error {
	var errs []error
	flags.VisitAll(func(flag *pflag.Flag) {
		text := os.Getenv(variableOf(flag))
		if _, builtIn := flag.Annotations[cobra.FlagSetByCobraAnnotation]; builtIn || flag.Changed || text == "" {
			return
		}
		values := []string{text}
		if repeats(flag) {
			values = strings.FieldsFunc(text, func(r rune) bool { return r == '\n' })
		}
		for _, value := range values {
			if err := flags.Set(flag.Name, value); err != nil {
				errs = append(errs, badValue(variableOf(flag), err))
			}
		}
	})
	return errors.Join(errs...)
}

func repeats(flag *pflag.Flag) bool {
	_, list := flag.Value.(pflag.SliceValue)
	_, named := flag.Value.(*assignments)
	return list || named
}

// badValue rewords an error of pflag's Set. place is the flag or the variable that held the value.
func badValue(place string, err error) error {
	invalid, ok := errors.AsType[*pflag.InvalidValueError](err)
	if !ok {
		return fmt.Errorf("%s: %w", place, err)
	}
	remedy := invalid.Unwrap().Error()
	switch kind := invalid.GetFlag().Value.Type(); {
	case errors.Is(err, strconv.ErrRange):
		remedy = "it is out of range"
	case kind == "bool":
		remedy = "give true or false"
	case kind == "duration":
		remedy = "give a duration such as 500ms, 10s or 5m"
	case kind == "float64":
		remedy = "give a number such as 0.7"
	case strings.HasPrefix(kind, "int"):
		remedy = "give a whole number"
	}
	return fmt.Errorf("%s cannot be %q: %s", place, invalid.GetValue(), remedy)
}

func explainFlagError(cmd *cobra.Command, err error) error {
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		return badValue("--"+invalid.GetFlag().Name, err)
	}
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return err
	}
	// A long flag with one dash is read as a row of short ones.
	given, _, _ := strings.Cut(cmp.Or(unknown.GetSpecifiedShortnames(), unknown.GetSpecifiedName()), "=")
	if near, found := nearestFlag(cmd, given); found {
		return fmt.Errorf("%w; did you mean --%s?", err, near)
	}
	for _, other := range cmd.Commands() {
		if other.Flag(given) != nil {
			return fmt.Errorf("%w; flags go after the command, as in '%s COMMAND --%s'", err, cmd.CommandPath(), given)
		}
	}
	return err
}

// nearestFlag finds the flag of which given is a typo, or else the only one that it starts.
func nearestFlag(cmd *cobra.Command, given string) (string, bool) {
	var names, longer []string
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		names = append(names, flag.Name)
		if len(given) > 1 && strings.HasPrefix(flag.Name, given) {
			longer = append(longer, flag.Name)
		}
	})
	if near, found := suggest.Closest(given, names); found || len(longer) != 1 {
		return near, found
	}
	return longer[0], true
}

// takes accepts the named arguments. The last may be in brackets, which makes it optional.
func takes(names ...string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < len(names) && !strings.HasPrefix(names[len(args)], "["):
			return fmt.Errorf("%s is missing; usage: %s", names[len(args)], cmd.UseLine())
		case len(args) > len(names):
			return fmt.Errorf("unexpected argument %q; usage: %s", args[len(names)], cmd.UseLine())
		}
		return nil
	}
}
