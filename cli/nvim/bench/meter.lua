-- Loaded into the editor before the plugin. It times every callback that the plugin gives Neovim,
-- and adds the time to the last key that was typed.

-- Or compiling the meter would count against the plugin.
jit.off(true, true)

local hrtime = vim.uv.hrtime

local M = {}

local spent = {} ---@type number[]
local depth, cpu_at_start = 0, 0

---@return number microseconds
local function cpu()
  local usage = assert(vim.uv.getrusage())
  return (usage.utime.sec + usage.stime.sec) * 1e6 + usage.utime.usec + usage.stime.usec
end

---@param callback any
---@return any
local function timed(callback)
  if
    type(callback) ~= 'function' or not debug.getinfo(callback, 'S').source:find('/lua/ambient/')
  then
    return callback
  end
  return function(...)
    depth = depth + 1
    local start = hrtime()
    local result = callback(...)
    depth = depth - 1
    if depth == 0 and #spent > 0 then
      spent[#spent] = spent[#spent] + (hrtime() - start) / 1e3
    end
    return result
  end
end

--- Has the callbacks in one argument of a function timed.
---@param owner table
---@param name string
---@param position integer
local function intercept(owner, name, position)
  local original = owner[name]
  owner[name] = function(...)
    local arguments = vim.F.pack_len(...)
    local given = arguments[position]
    arguments[position] = type(given) == 'table' and vim.tbl_map(timed, given) or timed(given)
    return original(vim.F.unpack_len(arguments))
  end
end

vim.on_key(function(_, typed)
  if typed ~= '' then
    spent[#spent + 1] = 0
  end
end)
intercept(vim.api, 'nvim_create_autocmd', 2)
intercept(vim.api, 'nvim_buf_attach', 3)
intercept(vim.api, 'nvim_set_decoration_provider', 2)
intercept(vim, 'schedule', 1)
intercept(vim, 'on_key', 1)

--- How many keys have been typed since the start.
---@return integer
function M.keys()
  return #spent
end

function M.start()
  spent, cpu_at_start = {}, cpu()
end

--- Microseconds in the plugin for each key, and of processor time in the whole editor.
---@return { spent: number[], cpu: number }
function M.finish()
  return { spent = spent, cpu = cpu() - cpu_at_start }
end

package.loaded.meter = M
