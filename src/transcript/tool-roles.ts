import { LRUCache } from "lru-cache";

export const TOOL_ROLES = ["skill", "plan", "task", "question", "agent", "edit", "read", "shell"] as const;

/**
 * What a tool is for. `plan` rewrites a whole to-do list, `task` changes one item of it, `question` returns
 * the user's answer, and `agent` returns a sub-agent's report.
 */
export type ToolRole = (typeof TOOL_ROLES)[number];

const KNOWN: Record<ToolRole, string> = {
  skill: "skill activate_skill load_skill use_skill",
  plan: "todo_write write_todos update_plan update_todo_list exit_plan_mode",
  task: "task_create task_update",
  question: "ask_user_question ask_user question request_user_input ask_followup_question",
  agent: "task agent wait_agent task_output subagent delegate_to_agent",
  edit: "edit multi_edit write notebook_edit apply_patch patch write_file replace edit_file create_file write_to_file replace_in_file",
  read: "read read_file read_many_files view grep glob ls list list_directory search_file_content grep_search",
  shell: "bash shell shell_command exec_command run_shell_command terminal execute_command execute_bash local_shell",
};

const normalise = (name: string) => name.toLowerCase().replaceAll(/[_-]/g, "");

export type RoleOf = (toolName: string) => ToolRole | undefined;

/** Looks tools up by name, ignoring case and separators. The caller's entries win over the known ones. */
export function toolRoles(extra: Readonly<Record<string, ToolRole>> = {}): RoleOf {
  const known = TOOL_ROLES.flatMap((role) => KNOWN[role].split(" ").map((name) => [name, role] as const));
  const roles = new Map([...known, ...Object.entries(extra)].map(([name, role]) => [normalise(name), role]));
  // The same few names are asked for thousands of times.
  const asked = new LRUCache<string, { role: ToolRole | undefined }>({
    max: 500,
    memoMethod: (name) => ({ role: roles.get(normalise(name)) }),
  });
  return (name) => asked.memo(name).role;
}
