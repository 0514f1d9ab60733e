export type { AuditEntry } from './audit.js';
export { FileError, ReplayError, SandboxError, ToolError } from './errors.js';
export type { FileStat, FileSystem } from './files.js';
export type { Capability, Constraint, Limits, SandboxOptions } from './options.js';
export { preload } from './pool.js';
export { Replay, replay, type ReplayEvent, type ReplayOptions } from './replay.js';
export type { Attachment, ExecutionResult } from './result.js';
export { Sandbox, type Language, type RenderOptions, type RunOptions } from './sandbox.js';
export type { Tool, ToolContext, ToolFunction } from './tools.js';
