// bashkit's `Sandbox`, spelled out because its own declarations do not load under Node's module resolution.

export interface Commands {
  /** Each command has a fresh shell, so `restart` changes nothing. */
  exec(command: string, options?: { timeout?: number; cwd?: string; restart?: boolean }): Promise<ExecResult>;
  /** Ends what the sandbox's commands left running, and leaves its client connected. */
  destroy(): Promise<void>;
}

export interface ExecResult {
  stdout: string;
  stderr: string;
  exitCode: number;
  durationMs: number;
  interrupted: boolean;
}

export interface Files {
  readFile(path: string): Promise<string>;
  writeFile(path: string, content: string): Promise<void>;
  readDir(path: string): Promise<string[]>;
  fileExists(path: string): Promise<boolean>;
  isDirectory(path: string): Promise<boolean>;
  deleteFile(path: string): Promise<void>;
  rename(oldPath: string, newPath: string): Promise<void>;
}

export interface ShelldSandbox extends Commands, Files {
  /** bashkit looks here for instruction files. */
  readonly workingDirectory: string;
  rgPath?: string;
}
