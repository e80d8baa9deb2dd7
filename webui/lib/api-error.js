/** A failed operation, with a message for the user. */
export class ApiError extends Error {
  /**
   * @param {string} code The server's, or `unreachable`.
   * @param {string} message
   * @param {string} [field] The argument that is at fault.
   */
  constructor(code, message, field) {
    super(message);
    this.code = code;
    this.field = field;
  }
}
