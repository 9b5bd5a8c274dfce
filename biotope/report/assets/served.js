
// The explorer's `source` when a server answers: each question is a call of the JSON API.

class Refusal extends Error {}

const source = {
  isServed: true,
  build: null, // changes when a new build is picked up

  async request(name, parameters, body) {
    const options = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
    const response = await fetch(`${name}?${queryString(parameters)}`, options).catch(() => {
      throw new Refusal("the server does not answer. Is `biotope serve` still running?");
    });
    if (response.ok) return response;
    const { findings } = await response.json().catch(() => ({ findings: [{ message: "biotope has a bug. The server's terminal has the details." }] }));
    throw Object.assign(new Refusal(findings.map((each) => each.message).join("\n")), { code: findings[0].code });
  },

  async ask(name, parameters = {}, body = null) {
    const response = await this.request(`/api/${name}`, parameters, body);
    const [before, now] = [this.build, response.headers.get("X-Biotope-Build")];
    this.build = now;
    if (before && before !== now) dispatchEvent(new Event("newbuild"));
    return parseExactly(await response.text());
  },

  async download(file, name, parameters, body = null) {
    const href = URL.createObjectURL(await (await this.request(`/api/${name}.csv`, parameters, body)).blob());
    el("a", { href, download: file }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  },
};
