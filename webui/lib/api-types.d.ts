/**
 * How pages use the generated `Operations`. It is not JSDoc, which cannot spell these out legibly.
 * The browser loads no declaration file.
 */

import type { Caller, CardColumns, Operations } from "./operations.js";

export type OperationName = keyof Operations;
export type Arguments<Name extends OperationName> = Operations[Name]["arguments"];
export type Reply<Name extends OperationName> = Operations[Name]["reply"];

/** One idea's items of the columns. */
export type Card = { [Field in keyof CardColumns]: CardColumns[Field][number] };

/** The operations that can run as a job. */
export type JobName = {
  [Name in OperationName]: Reply<Name> extends { job: string } ? Name : never;
}[OperationName];

/**
 * Refuses each key of `Given` that `Wanted` lacks. TypeScript does that by itself only for an
 * object literal, and would let a misspelt key through in a variable or a spread.
 */
export type Exact<Given, Wanted> = Given & {
  [Key in keyof Given]: Key extends keyof Wanted ? ExactValue<Key, Given[Key]> : never;
};

type ExactValue<Key, Value> = Key extends "caller" ? Exact<Value, Caller> : unknown;

/** The arguments can be left out only if none of them is required. */
type Rest<Given, Wanted> =
  Partial<Wanted> extends Wanted ? [args?: Exact<Given, Wanted>] : [args: Exact<Given, Wanted>];

/** The type of `call`. */
export type Call = <Name extends OperationName, Given extends Arguments<Name>>(
  name: Name,
  ...rest: Rest<Given, Arguments<Name>>
) => Promise<Reply<Name>>;

/** With no job, the work is already over, and the message is its result. */
export type JobStart = { job: string; message: string };

export type JobCall = <Name extends JobName, Given extends Arguments<Name>>(
  name: Name,
  ...rest: Rest<Given, Arguments<Name>>
) => Promise<JobStart>;

/** Arguments of which a number, a flag or a choice may still be the text of a form's field. */
export type FormArguments<Name extends OperationName> = {
  [Key in keyof Arguments<Name>]: OrText<Arguments<Name>[Key]>;
};

type OrText<Value> = Value extends string | number | boolean ? Value | string : Value;

export type FormCall = <Name extends OperationName, Given extends FormArguments<Name>>(
  name: Name,
  args: Exact<Given, FormArguments<Name>>,
) => Promise<Reply<Name>>;

/** Any part of a reply, at any depth. */
export type Subset<Value> = Value extends object
  ? { [Key in keyof Value]?: Subset<Value[Key]> }
  : Value;
