// Turns the form's fields into the query of a submission.

/** Returns the query, and a reason for each line that cannot go into it. */
export function settingsOf({ params, config, from, dropState }) {
  const query = new URLSearchParams();
  const mistakes = [];
  for (const [label, prefix, text] of [["Parameters", "param.", params], ["Config", "config.", config]]) {
    for (const [index, line] of text.split("\n").entries()) {
      if (!line.trim()) continue;
      const [, name, value] = line.match(/^\s*([^=\s]+)\s*=(.*)$/) ?? [];
      if (!name) mistakes.push(`${label}, line ${index + 1}: write "${line.trim()}" as name=value`);
      else if (query.has(prefix + name)) mistakes.push(`${label}, line ${index + 1}: ${name} is set twice; keep one`);
      else query.set(prefix + name, value.trim());
    }
  }
  if (from.trim()) query.set("from", from.trim());
  if (from.trim() && dropState.trim()) query.set("drop-state", dropState.trim());
  return { query, mistakes };
}

/** The names in a job's `${name}`, as a reminder. Only the gateway parses the job. */
export function parametersUsed(text) {
  return [...new Set(Array.from(text.matchAll(/(?<!\$)\$\{([\w.-]+)\}/g), (match) => match[1]))];
}
