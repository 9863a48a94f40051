-- A real Neovim on a pseudo-terminal, with the plugin freshly installed in a folder of its own.

---@class bench.Editor
---@field folder string
---@field env table<string, string>
---@field private job integer
---@field package rpc integer
local Editor = {}
Editor.__index = Editor

local TIMEOUT_MS = 20000

--- The binary under test.
Editor.ambient = vim.env.AMBIENT or 'ambient'

--- Runs `ambient` beside this editor.
---@param arguments string[]
---@return vim.SystemObj
function Editor:run(arguments)
  return vim.system({ Editor.ambient, unpack(arguments) }, { env = self.env })
end

---@param arguments string[] For Neovim.
---@return bench.Editor
function Editor.start(arguments)
  local folder = vim.fn.tempname()
  vim.fn.mkdir(folder)
  local env =
    { AMBIENT_CONTEXT_DIR = folder .. '/providers', NVIM_APPNAME = 'nvim', NVIM_NOTTYFAST = '1' }
  for _, name in ipairs({ 'DATA', 'CONFIG', 'STATE', 'CACHE' }) do
    env['XDG_' .. name .. '_HOME'] = folder
  end
  local self = setmetatable({ folder = folder, env = env }, Editor)
  local install = self:run({ 'install', 'nvim' }):wait()
  assert(install.code == 0, install.stderr)

  local socket = folder .. '/socket'
  local command = { vim.v.progpath, '-n', '-i', 'NONE', '--listen', socket, unpack(arguments) }
  self.job =
    vim.fn.jobstart(command, { pty = true, width = 160, height = 50, cwd = folder, env = env })
  Editor.await(function()
    local connected, channel = pcall(vim.fn.sockconnect, 'pipe', socket, { rpc = true })
    self.rpc = channel
    return connected
  end, 'Neovim did not listen')
  Editor.await(function()
    return self:lua('return vim.v.vim_did_enter') == 1
  end, 'Neovim did not start')
  return self
end

--- Waits until something holds.
---@param holds fun(): boolean
---@param failure string
function Editor.await(holds, failure)
  assert(vim.wait(TIMEOUT_MS, holds, 20), failure)
end

---@param code string
---@param ... any
---@return any
function Editor:lua(code, ...)
  return vim.rpcrequest(self.rpc, 'nvim_exec_lua', code, { ... })
end

--- Sends bytes to the terminal, as a keyboard would.
---@param bytes string
function Editor:type(bytes)
  vim.fn.chansend(self.job, bytes)
end

--- Waits until the focused document, as a host reads it, passes a test.
---@param passes fun(document: table): boolean
function Editor:expect(passes)
  local function focused_document()
    local result = self:run({ 'current', 'nvim', '--json' }):wait()
    local element = result.code == 0 and vim.json.decode(result.stdout).root or nil
    while element and element.role ~= 'Document' do
      element = vim.iter(element.children or {}):find(function(child)
        return child.focused == true
      end)
    end
    return element
  end
  local deadline = vim.uv.hrtime() + TIMEOUT_MS * 1e6
  repeat
    assert(vim.uv.hrtime() < deadline, 'the answer is not what the editor shows')
    vim.wait(50)
    local document = focused_document()
  until document and passes(document)
end

function Editor:quit()
  vim.rpcnotify(self.rpc, 'nvim_command', 'qall!')
  vim.fn.jobwait({ self.job }, TIMEOUT_MS)
end

return Editor
