// The files that a job names as artifacts. A page cannot read them from beside the job, so each is chosen by hand.
//
// Only the gateway parses a job. The names here are those that are plain to see in its text,
// and those that the gateway has asked for, such as one that a parameter gives.

import { get, request } from "../api.js";
import { h } from "../dom.js";
import { bytes } from "../format.js";
import { redraw } from "../redraw.js";
import { sha256 } from "./sha256.js";

// The gateway's limits.
const largestArtifact = 256 << 20;
const uploadTimeout = 31 * 60_000;

const inText = /^[^#\n]*?(?<![\w-])["']?artifact["']?\s*:[ \t]*(?:"([^"\\$\n]+)"|'([^'$\n]+)'|([^\s"'$#,{}]+)(?=[ \t]*(?:$|[,}#])))/gm;
const quoted = String.raw`artifact ("(?:[^"\\]|\\["\\])*")`;
const lacking = new RegExp(`${quoted} has no digest`, "g");
const unused = new RegExp(`${quoted} is given, but`, "g");
const namesIn = (reason, pattern) => Array.from(reason.matchAll(pattern), (match) => JSON.parse(match[1]));

export class Artifacts {
  #files = new Map();
  #askedFor = new Set();

  #names(text) {
    return [...new Set([...Array.from(text.matchAll(inText), (match) => match[1] ?? match[2] ?? match[3]), ...this.#askedFor])];
  }

  draw(text) {
    const choose = (name, input) => {
      if (input.files.length) this.#files.set(name, input.files[0]);
      redraw();
    };
    return this.#names(text).map((name) => {
      const file = this.#files.get(name);
      return h("label.field.artifact", { key: name },
        h("span", null, "Artifact ", h("code", null, name)),
        h("span.button", null, "Choose its file", h("input.unseen", { type: "file", onchange: (event) => choose(name, event.target) })),
        h("small", null, file ? `${file.name}, ${bytes(file.size)}` : "No file is chosen."));
    });
  }

  /** Uploads the chosen files that the cluster lacks, and returns the digests of all by name. */
  async upload(text, show) {
    const digests = new Map();
    for (const name of this.#names(text).filter((chosen) => this.#files.has(chosen))) {
      const file = this.#files.get(name);
      if (file.size > largestArtifact) throw new Error(`${file.name} is over the limit of ${bytes(largestArtifact)}; compress it with gzip`);
      show(`Uploading ${file.name}…`);
      const digest = await sha256(file).catch(() => {
        throw new Error(`${file.name} cannot be read, or has changed; choose it again`);
      });
      await get(`artifacts/${digest}`).catch((error) => {
        if (error.status !== 404) throw error;
        return request("PUT", `artifacts/${digest}`, { body: file, type: "application/octet-stream", timeout: uploadTimeout });
      });
      digests.set(name, digest);
    }
    return digests;
  }

  /** Learns from a refusal which artifacts the job has, and gives the form's remedy in place of the one for REST. */
  explain(reasons) {
    return reasons.flatMap((reason) => {
      const [missing, surplus] = [namesIn(reason, lacking), namesIn(reason, unused)];
      for (const name of missing) this.#askedFor.add(name);
      for (const name of surplus) {
        this.#askedFor.delete(name);
        this.#files.delete(name);
      }
      const remedies = [
        ...missing.map((name) => `the job needs the artifact "${name}"; choose its file, and submit again`),
        ...surplus.map((name) => `the job does not use the artifact "${name}", which is now left out; submit again`),
      ];
      return remedies.length ? remedies : [reason];
    });
  }
}
