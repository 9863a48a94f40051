-- Runs `ambient serve`, writes to it without ever waiting, and starts it again if it dies.

require('ambient.interpreted')()

local uv = vim.uv

local M = {}

local FIRST_RETRY_MS = 50
local SLOWEST_RETRY_MS = 30000
-- A helper that lived this long did not die of whatever killed the one before.
local SETTLED_MS = 2000
local FAILURES_BEFORE_WARNING = 5
local MAX_STDERR_BYTES = 2000

---@class ambient.Status
---@field wanted boolean Whether sharing is on.
---@field pid? integer
---@field descriptor? string Its path, once the helper is serving.
---@field failure? string Why the last helper ended, or did not start.
---@field problem? string The last thing that the helper had to repair.

---@class ambient.Hooks
---@field started fun() A new helper has an empty tree.
---@field drained fun() The helper has caught up.

---@class ambient.Child
---@field process uv.uv_process_t
---@field stdin uv.uv_pipe_t
---@field queued integer Writes that the pipe had no room for.
---@field hooks ambient.Hooks

---@type ambient.Status
M.status = { wanted = false }

---@type ambient.Child?
local child
local failures = 0
local retry = assert(uv.new_timer())

--- The user's choice, or the binary that installed this plugin, or the one on PATH.
---@return string
function M.command()
  if type(vim.g.ambient_command) == 'string' then
    return vim.fs.normalize(vim.g.ambient_command)
  end
  local found, installer = pcall(require, 'ambient.installer')
  return found and vim.fn.executable(installer) == 1 and installer or 'ambient'
end

---@param pipe uv.uv_pipe_t
---@param on_line fun(line: string)
local function read_lines(pipe, on_line)
  local unfinished = ''
  pipe:read_start(function(_, data)
    if data then
      unfinished = (unfinished .. data):gsub('([^\n]*)\n', function(line)
        on_line(line)
        return ''
      end)
    else
      pipe:close()
    end
  end)
end

---@param line string
local function note_event(line)
  local ok, event = pcall(vim.json.decode, line)
  if ok and type(event) == 'table' then
    if event.event == 'ready' then
      M.status.descriptor, M.status.failure = event.descriptor, nil
    elseif event.event == 'problem' then
      M.status.problem = ('%s: %s'):format(event.code, event.message)
    end
  end
end

--- Ends the helper's input, at which it removes its descriptor and exits.
local function release()
  if child then
    child.stdin:close()
  end
  child, M.status.pid, M.status.descriptor = nil, nil, nil
end

---@type fun(hooks: ambient.Hooks)
local spawn

---@param hooks ambient.Hooks
---@param why string
local function try_again(hooks, why)
  M.status.failure = why
  failures = failures + 1
  if failures == FAILURES_BEFORE_WARNING then
    vim.schedule(function()
      vim.notify('Ambient is not sharing. See :checkhealth ambient', vim.log.levels.WARN)
    end)
  end
  local delay = math.min(FIRST_RETRY_MS * 2 ^ (failures - 1), SLOWEST_RETRY_MS)
  retry:start(delay, 0, function()
    vim.schedule(function()
      if M.status.wanted and not child then
        spawn(hooks)
      end
    end)
  end)
end

---@return string[]
local function arguments()
  local version = vim.fn.api_info().version
  -- stylua: ignore
  return {
    'serve', '--no-locate',
    '--app-id', 'nvim',
    '--name', 'Neovim',
    '--app-version', ('%d.%d.%d'):format(version.major, version.minor, version.patch),
    '--for', 'io.neovim.nvim',
    '--via', 'plugin',
  }
end

function spawn(hooks)
  local stdin, stdout, stderr = assert(uv.new_pipe()), assert(uv.new_pipe()), assert(uv.new_pipe())
  local command, born, complaint = M.command(), uv.now(), ''
  ---@type uv.uv_process_t?, integer|string
  local process, pid

  local function is_current()
    return child ~= nil and child.process == process
  end

  ---@diagnostic disable-next-line: missing-fields
  process, pid = uv.spawn(command, {
    args = arguments(),
    stdio = { stdin, stdout, stderr },
    -- Out of the terminal's process group, so that CTRL-C and CTRL-Z don't reach it.
    detached = true,
    hide = true,
  }, function(code, signal)
    assert(process, 'only a process can exit'):close()
    if is_current() then
      release()
      failures = uv.now() - born < SETTLED_MS and failures or 0
      local how = signal ~= 0 and 'signal ' .. signal or 'status ' .. code
      try_again(hooks, ('the helper ended with %s%s'):format(how, complaint))
    end
  end)

  if not process then
    for _, pipe in ipairs({ stdin, stdout, stderr }) do
      pipe:close()
    end
    try_again(hooks, ('could not run %s: %s'):format(command, pid))
    return
  end
  child = { process = process, stdin = stdin, queued = 0, hooks = hooks }
  M.status.pid = process:get_pid()
  read_lines(stdout, function(line)
    if is_current() then
      note_event(line)
    end
  end)
  read_lines(stderr, function(line)
    complaint = (complaint .. '\n' .. line):sub(1, MAX_STDERR_BYTES)
  end)
  hooks.started()
end

---@param hooks ambient.Hooks
function M.start(hooks)
  M.status, failures = { wanted = true }, 0
  spawn(hooks)
end

function M.stop()
  retry:stop()
  if child then
    -- It would otherwise go on serving while it works through its input.
    child.process:kill('sigterm')
  end
  release()
  M.status = { wanted = false }
end

--- Whether a helper is running, and has taken all that was written to it.
---@return boolean
function M.is_keeping_up()
  return child ~= nil and child.queued == 0
end

---@param pieces string[]
function M.send(pieces)
  local to = child
  if not to then
    return
  end
  local written, length = to.stdin:try_write(pieces) or 0, 0
  for i = 1, #pieces do
    length = length + #pieces[i]
  end
  if written < length then
    -- A write to a dead helper fails here without a word, and its exit starts the next one.
    to.queued = to.queued + 1
    to.stdin:write(table.concat(pieces):sub(written + 1), function()
      to.queued = to.queued - 1
      to.hooks.drained()
    end)
  end
end

--- Reads the answer as a host would, drawn for a person.
---@return string? answer
---@return string? failure
function M.read()
  if not M.status.wanted then
    return nil, 'sharing is off. `:Ambient on` starts it'
  end
  vim.wait(SETTLED_MS, function()
    return M.status.descriptor ~= nil or M.status.failure ~= nil
  end, 10, true)
  if not M.status.descriptor then
    return nil, M.status.failure or 'the helper has not started yet'
  end
  local ran, reader = pcall(vim.system, { M.command(), 'current', M.status.descriptor })
  if not ran then
    return nil, tostring(reader)
  end
  local result = reader:wait()
  return result.code == 0 and result.stdout or nil, result.stderr
end

return M
