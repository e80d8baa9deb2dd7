/** A failed operation, with a message for the user. */
export class ApiError extends Error {
  /** @param {string} code The server's, or `unreachable`. @param {string} message */
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}
