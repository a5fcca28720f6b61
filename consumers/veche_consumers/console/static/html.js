// Preact with htm's templates. A value in a template becomes a text node or an attribute, and never markup.
// htm drops the spaces around a line break, so keep a sentence on the line of the tags that it touches.

import htm from "./vendor/htm.js";
import { h } from "./vendor/preact.js";

export const html = htm.bind(h);
export { render } from "./vendor/preact.js";
export { useEffect, useErrorBoundary, useId, useLayoutEffect, useRef, useState } from "./vendor/hooks.js";
