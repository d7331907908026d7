// The browser's storage. A frame may be refused it, and then things last as long as the page.

function opened(name) {
  try {
    return window[name] ?? {};
  } catch {
    return {};
  }
}

export const lasting = opened("localStorage");
export const thisTab = opened("sessionStorage");
export const randomToken = () => crypto.getRandomValues(new Uint32Array(8)).join("");
