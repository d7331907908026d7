// Jobs are what most readers come for.
const FIRST = ["jobs", "datasets", "models"];
const rank = (tag) => (FIRST.includes(tag) ? FIRST.indexOf(tag) : FIRST.length);
const tagsSorter = (a, b) => rank(a) - rank(b) || a.localeCompare(b);

SwaggerUIBundle({ url: "/openapi.json", dom_id: "#docs", tryItOutEnabled: true, validatorUrl: null, tagsSorter });
