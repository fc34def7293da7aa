// Small helpers. Names only ever go into the page as text.

export const $ = (selector, within = document) => within.querySelector(selector);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const sentence = (text) => text[0].toUpperCase() + text.slice(1) + (/[.?…]$/.test(text) ? "" : ".");

// Rounded down, so that too little never reads as enough.
export const seconds = (amount) => `${(Math.floor(amount * 10) / 10).toFixed(1)} s`;

export const spaced = (digits) => [...digits].join(" ");
