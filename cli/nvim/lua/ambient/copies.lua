-- Remembers the files that private text was written to.

require('ambient.interpreted')()

local api, uv = vim.api, vim.uv

local M = {}

---@type table<string, true>
local paths = {}

---@class ambient.Visit A stay in one buffer.
---@field buf integer
---@field since integer In seconds.
---@field newest integer The highest buffer number at its start.
---@field announced table<integer, true> The buffers that came with a `BufNew` during it.

---@type ambient.Visit
local visit

---@param path string
---@return boolean
function M.has(path)
  return paths[uv.fs_realpath(path) or path] == true
end

---@param path string
function M.add(path)
  paths[uv.fs_realpath(path) or path] = true
end

--- Adds a buffer's file if it has been written since a time.
---@param buf integer
---@param since integer In seconds.
---@return boolean added
function M.add_if_written(buf, since)
  local path = api.nvim_buf_get_name(buf)
  local stat = uv.fs_stat(path)
  -- A file system's clock is coarser than the one that gave `since`.
  local is_written = stat ~= nil and stat.mtime.sec >= since - 1
  if is_written then
    M.add(path)
  end
  return is_written
end

---@param buf integer
function M.entered(buf)
  visit = { buf = buf, since = os.time(), newest = vim.fn.bufnr('$'), announced = {} }
end

---@param buf integer
function M.announced(buf)
  visit.announced[buf] = true
end

--- `:noautocmd write` fires nothing, but leaves a buffer for its file that no `BufNew` announced.
---@param is_private fun(buf: integer): boolean
---@param added fun(buf: integer)
function M.add_silent(is_private, added)
  for buf = visit.newest + 1, vim.fn.bufnr('$') do
    if
      not visit.announced[buf]
      and api.nvim_buf_is_valid(buf)
      and (is_private(visit.buf) or is_private(api.nvim_get_current_buf()))
      and M.add_if_written(buf, visit.since)
    then
      added(buf)
    end
  end
end

return M
