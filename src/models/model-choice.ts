/** The user's choice of a model. It has a file of its own so that the library's types need none of the AI SDK's. */
export interface ModelChoice {
  model?: string;
  provider?: string;
  baseUrl?: string;
}
