// Resolves to the answer, or rejects with a refusal: `error`, and perhaps `choices`, `outdated` or `conflict`.
export async function ask(name, body = {}) {
  const response = await fetch(name, { method: "POST", body: JSON.stringify(body) }).catch(() => {
    throw { error: "lakewash review is no longer running." };
  });
  if (response.ok) return response.json();
  throw await response.json().catch(() => ({ error: "That failed, and nothing was changed. The terminal says why." }));
}

export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
