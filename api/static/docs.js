import { address } from "./shell/api.js";
import { lasting } from "./shell/storage.js";

// Jobs are what most readers come for.
const FIRST = ["jobs", "datasets", "models"];
const rank = (tag) => (FIRST.includes(tag) ? FIRST.indexOf(tag) : FIRST.length);
const tagsSorter = (a, b) => rank(a) - rank(b) || a.localeCompare(b);

// The web page's session serves here too. Its token stays out of the curl command that is shown.
function requestInterceptor(request) {
  if (new URL(request.url, location).origin === location.origin) request.headers["X-CSRF-Token"] = lasting.guard;
  return request;
}

SwaggerUIBundle({
  url: address("/openapi.json"),
  dom_id: "#docs",
  tryItOutEnabled: true,
  validatorUrl: null,
  showMutatedRequest: false,
  defaultModelsExpandDepth: 0,
  tagsSorter,
  requestInterceptor,
});
